"""`egi parse-ccl`"""

import click

from egi_cli.cli import options


@click.command("parse-ccl")
@options.piped_argument("messages")
@click.option(
    "--learn",
    type=options.INPUT_FILE,
    show_default="MESSAGES",
    help="Learn the lexicon from these messages.",
)
@click.option(
    "--stop-marks",
    default="",
    metavar="SYMBOLS",
    help="Punctuation, with spaces between: it parts its neighbours and is left out of the trees.",
)
@options.output
def command(messages: str, learn: str | None, stop_marks: str, output: str) -> None:
    """Bracket messages with the Common Cover Link parser.

    Seginer's (2007) unsupervised parser reads the messages once, in order, to learn which symbols
    attract each other, and then writes an unlabelled tree for each. Nothing is random.

    \b
    Examples:
      egi parse-ccl messages.txt | egi label-bmm > grammar.pcfg
      egi parse-ccl unseen.txt --learn messages.txt -o unseen.trees
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.treebank import write_treebank

    corpus = read_messages(messages)
    lessons = read_messages(learn) if learn else None

    from egi_cli.parsers.ccl import parse_ccl

    with progress_bar() as progress:
        trees = parse_ccl(corpus, learn=lessons, stop_marks=stop_marks.split(), progress=progress)
    write_treebank(trees, output)
