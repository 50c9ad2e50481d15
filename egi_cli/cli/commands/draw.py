"""`egi draw`"""

import click

from egi_cli.cli import options


@click.command("draw")
@options.piped_argument("treebank")
@click.option(
    "--format",
    "picture_format",
    type=click.Choice(["text", "svg"]),
    show_default="svg if the output's name ends in .svg, else text",
    help="Text for a terminal, or one SVG picture.",
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(min=1),
    metavar="N",
    show_default="all",
    help="Draw only the first N trees.",
)
@options.output
def command(treebank: str, picture_format: str | None, count: int | None, output: str) -> None:
    """Draw trees as text or SVG.

    \b
    Examples:
      egi parse-ccl messages.txt | egi draw -n 3
      egi parse-pcfg grammar.pcfg messages.txt | egi draw -n 1 -o tree.svg
    """
    import numpy as np

    from egi_cli.formats.drawing import draw
    from egi_cli.formats.files import write_text
    from egi_cli.formats.treebank import read_treebank

    trees = read_treebank(treebank)
    if count is not None and count < len(trees):
        trees = trees.take(np.arange(count))
    svg = picture_format == "svg" if picture_format else output.lower().endswith(".svg")
    write_text([draw(trees, svg=svg)], output)
