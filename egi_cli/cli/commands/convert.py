"""`egi convert`"""

from typing import Any

import click

from egi_cli.cli import options


def _conditions(
    ctx: click.Context, param: click.Parameter, written: tuple[str, ...]
) -> list[tuple[str, ...]]:
    if not all("=" in condition for condition in written):
        raise click.BadParameter("it should be like COLUMN=VALUE")
    return [tuple(condition.split("=", 1)) for condition in written]


@click.command("convert")
@options.piped_argument("file")
@click.option(
    "--column",
    multiple=True,
    metavar="C",
    show_default="the one called message",
    help="Where the messages are: a name, a number from 1, a range such as 2-5, or NAME:2-5 for"
    " part of an array. Several columns are joined.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="C=VALUE",
    callback=_conditions,
    help="Keep only the rows with this value. Repeat it for more columns, or for more values.",
)
@click.option(
    "--header/--no-header",
    default=None,
    show_default="decided from the cells",
    help="Whether a table's first full row names its columns.",
)
@click.option(
    "--eos",
    metavar="S",
    show_default="0 in EGG's files, else none",
    help="Cut each message before its first S.",
)
@click.option(
    "--drop", multiple=True, metavar="S", help="Leave out a padding or start symbol. Repeatable."
)
@click.option("--chars", is_flag=True, help="Make each character a symbol.")
@click.option(
    "--as-is", is_flag=True, help="Split text at white space only, whatever it may look like."
)
@click.option("--max-length", type=click.IntRange(min=1), metavar="N", help="Drop longer messages.")
@click.option(
    "--truncate", type=click.IntRange(min=1), metavar="N", help="Keep the first N symbols of each."
)
@options.distinct
@click.option(
    "--meanings",
    multiple=True,
    metavar="C",
    show_default="meaning or labels, else the other columns",
    help="The columns for --meanings-out, chosen as for --column.",
)
@options.meanings_out
@options.output
def command(
    file: str, meanings: tuple[str, ...], meanings_out: str | None, output: str, **steps: Any
) -> None:
    """Turn another system's output into messages.

    Reads EGG's saved interactions, torch's .pt, NumPy's .npy and .npz, CSV and TSV, JSON and JSON
    lines, the leaves of a treebank, and text, gzipped or not. The content of FILE decides which.
    Empty messages are dropped, and standard error says what was read and what was left out.

    \b
    Examples:
      egi convert interaction_gpu0 --meanings-out meanings.csv > messages.txt
      egi convert run.csv --column message --eos 0 --where epoch=50
      egi convert words.csv --column Word --chars | egi parse-ccl
    """
    if meanings and not meanings_out:
        raise click.UsageError("--meanings needs --meanings-out FILE")

    from egi_cli.formats.meanings import write_meanings
    from egi_cli.formats.messages import write_messages
    from egi_cli.languages.conversion import convert

    result = convert(file, meanings=meanings or bool(meanings_out), **steps)
    if meanings_out and result.meanings:
        write_meanings(result.meanings, meanings_out)
    write_messages(result.corpus, output)
