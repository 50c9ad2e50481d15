"""`egi compare`"""

import click

from egi_cli import __version__
from egi_cli.cli import options


@click.command("compare")
@click.argument("reference", type=options.INPUT_FILE)
@options.piped_argument("candidate")
@click.option("--name", metavar="TEXT", help="What to call this row among others.")
@options.keep_punctuation
@options.report_format
@options.output
def command(
    reference: str,
    candidate: str,
    name: str | None,
    keep_punctuation: bool,
    report_format: str,
    output: str,
) -> None:
    """Score one treebank's brackets against another's.

    Gives unlabelled precision, recall and F1, pooled over all trees, and the mean of each tree's
    own F1. Precision is the share of CANDIDATE's brackets that REFERENCE has too. Single symbols,
    whole messages, Penn traces and what is tagged as punctuation do not count, and a pair of trees
    is left out if either is a NOPARSE.

    \b
    Examples:
      egi compare true.trees found.trees
      egi parse-ccl messages.txt | egi compare true.trees --format json
    """
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.tables import Table, number, percent
    from egi_cli.formats.treebank import read_treebank
    from egi_cli.measures.brackets import compare

    treebanks = (read_treebank(file, keep_punctuation=True) for file in (reference, candidate))
    scores = compare(*treebanks, keep_punctuation=keep_punctuation)
    shared = number(scores["shared_brackets"])
    rows = [
        [
            "precision",
            percent(scores["precision"]),
            f"{shared} of {scores['candidate_brackets']:,}",
        ],
        ["recall", percent(scores["recall"]), f"{shared} of {scores['reference_brackets']:,}"],
        ["F1", percent(scores["f1"]), "pooled"],
        ["sentence F1", percent(scores["sentence_f1"]), "mean over trees"],
    ]
    note = f"Trees: {scores['trees']:,} compared, {scores['unparsed']:,} left out as unparsed."
    settings = f"brackets=unlabelled punctuation={'kept' if keep_punctuation else 'left-out'}"
    row = {"name": name, **scores, "signature": f"egi {__version__} {settings}"}
    write_report([row], [Table(name or "Brackets", [], rows, "lrl", note)], report_format, output)
