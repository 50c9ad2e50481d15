"""`egi convert`"""

from typing import Any

import click

from egi_cli.cli import converting, options


@click.command("convert")
@options.piped_argument("file")
@converting.all_options
@click.option(
    "--meanings",
    multiple=True,
    metavar="C",
    show_default="meaning, labels or sender_input, else the other columns",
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
    An empty message is written as <empty>. Standard error says what was read and what was left out.

    \b
    Examples:
      egi convert interaction_gpu0 --meanings-out meanings.csv > messages.txt
      egi convert run.csv --column message --eos 0 --where epoch=50
      egi convert songs.csv --column label --group-by song
      egi convert train.log --pattern 'sent: (.*)'
      egi convert words.csv --column Word --chars | egi parse-ccl
    """
    if meanings and not meanings_out:
        raise click.UsageError("--meanings needs --meanings-out FILE")

    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.foreign.conversion import convert
    from egi_cli.formats.meanings import write_meanings
    from egi_cli.formats.messages import write_messages

    result = convert(file, meanings=meanings or bool(meanings_out), **steps)
    with all_or_none():
        if meanings_out and result.meanings:
            write_meanings(result.meanings, meanings_out)
        write_messages(result.corpus, output)
