"""`egi draw`"""

import click

from egi_cli.cli import options


@click.command("draw")
@options.piped_argument("file")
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
    show_default="all, or 40 rules of a large grammar",
    help="Draw only the first N trees, or the N commonest rules.",
)
@click.option("--full", is_flag=True, help="Write out every rule and every class of a grammar.")
@options.output
def command(
    file: str, picture_format: str | None, count: int | None, full: bool, output: str
) -> None:
    """Draw a grammar or trees, as text or SVG.

    FILE is a grammar or a treebank. A grammar is written as a linguist would write it, commonest
    rules first: | parts alternatives, and {a b c} is any one of those symbols. Where many classes
    overlap, as in a grammar of templates, each is shown as its likeliest symbol.

    \b
    Examples:
      egi draw grammar.pcfg
      egi parse-ccl messages.txt | egi draw -n 3
      egi parse-pcfg grammar.pcfg messages.txt | egi draw -n 1 -o tree.svg
    """
    from egi_cli.formats.drawing.pictures import draw, read_drawable
    from egi_cli.formats.files import write_text

    svg = picture_format == "svg" if picture_format else output.lower().endswith(".svg")
    write_text([draw(read_drawable(file), svg=svg, count=count, full=full)], output)
