"""`egi evaluate`"""

import click

from egi_cli.cli import options
from egi_cli.core.limits import MAX_MESSAGES


@click.command("evaluate")
@options.piped_argument("grammar")
@click.option(
    "--induction",
    type=options.INPUT_FILE,
    required=True,
    help="The messages that the grammar was induced from.",
)
@click.option("--held-out", type=options.INPUT_FILE, help="Messages that it has not seen.")
@click.option(
    "--language",
    type=options.INPUT_FILE,
    help="More messages of the language, which must not count as overgeneration.",
)
@click.option("--name", help="A name for this run, to tell rows of results apart.")
@click.option(
    "--samples",
    type=click.IntRange(0, MAX_MESSAGES),
    show_default="10,000, or fewer if that would take long",
    metavar="N",
    help="Random messages to test overgeneration on; 0 skips it.",
)
@options.seed
@options.report_format
@options.output
def command(
    grammar: str,
    induction: str,
    held_out: str | None,
    language: str | None,
    name: str | None,
    samples: int | None,
    seed: int,
    report_format: str,
    output: str,
) -> None:
    """Measure a grammar's size, fit and structure.

    Reports description lengths in bits, the share of messages that parse, the share of random
    messages that parse too, word classes and tree depths. Rows of CSV or JSON from many runs can
    be joined into one file for `egi summarize`.

    \b
    Examples:
      egi evaluate grammar.pcfg --induction induction.txt --held-out held-out.txt
      egi evaluate grammar.pcfg --induction m.txt --name run1 --format csv >> results.csv
    """
    from egi_cli.cli.evaluation_tables import evaluation_tables
    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.grammar import read_grammar
    from egi_cli.formats.messages import read_messages
    from egi_cli.measures.evaluation import evaluate

    pcfg, seen = read_grammar(grammar), read_messages(induction)
    unseen, rest = (None if file is None else read_messages(file) for file in (held_out, language))
    with progress_bar() as progress:
        row = evaluate(
            pcfg,
            seen,
            held_out=unseen,
            language=rest,
            name=name,
            samples=samples,
            seed=seed,
            progress=progress,
        )
    write_report([row], evaluation_tables(row), report_format, output)
