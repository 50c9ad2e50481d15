"""The options that say which attributes are numbers."""

import click

from egi_cli.cli.options import Command


def _names(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def quantity_options(command: Command) -> Command:
    """Add `numeric`, `categorical` and `bins`."""
    command = click.option(
        "--bins",
        type=click.IntRange(min=2, max=1000),
        metavar="N",
        show_default="chosen from the data",
        help="Cut each numeric attribute into this many ranges of about equal counts.",
    )(command)
    for name, text in (
        ("--categorical", "Attributes that are categories, though they look continuous; or all."),
        ("--numeric", "Attributes that are numbers, besides plainly continuous ones; or all."),
    ):
        option = click.option(name, multiple=True, metavar="A,B", callback=_names, help=text)
        command = option(command)
    return command
