"""The options of every command that reads other systems' files.

A command under `@converting.all_options` gets them as keywords, ready for `convert(file, **them)`.
Which columns hold the meanings is left to the command.
"""

import click

from egi_cli.cli import options


def _conditions(
    ctx: click.Context, param: click.Parameter, written: tuple[str, ...]
) -> list[tuple[str, ...]]:
    if not all("=" in condition for condition in written):
        raise click.BadParameter("it should be like COLUMN=VALUE")
    return [tuple(condition.split("=", 1)) for condition in written]


_OPTIONS = (
    click.option(
        "--column",
        multiple=True,
        metavar="C",
        show_default="the one called message",
        help="Where the messages are: a name, a number from 1, a range such as 2-5, or NAME:2-5 for"
        " part of an array. Several columns are joined.",
    ),
    click.option(
        "--pattern",
        metavar="REGEX",
        help="Read the lines that this is found in. Its groups are the columns.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="C=VALUE",
        callback=_conditions,
        help="Keep only the rows with this value. Repeat it for more columns, or for more values.",
    ),
    click.option(
        "--group-by",
        multiple=True,
        metavar="C",
        help="Join the rows with the same value into one message, as where a row is a symbol.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        show_default="asked where the cells leave it open",
        help="Whether the first full row names the columns, or the first line is a title.",
    ),
    click.option(
        "--eos",
        metavar="S",
        show_default="0 in EGG's files, else none",
        help="Cut each message before its first S.",
    ),
    click.option(
        "--drop",
        multiple=True,
        metavar="S",
        help="Leave out a padding or start symbol. Repeatable.",
    ),
    click.option(
        "--drop-empty", is_flag=True, help="Drop empty messages, instead of writing <empty>."
    ),
    click.option("--chars", is_flag=True, help="Make each character a symbol."),
    click.option(
        "--as-is", is_flag=True, help="Split text at white space only, whatever it may look like."
    ),
    options.keep_punctuation,
    click.option(
        "--max-length", type=click.IntRange(min=1), metavar="N", help="Drop longer messages."
    ),
    click.option(
        "--truncate",
        type=click.IntRange(min=1),
        metavar="N",
        help="Keep the first N symbols of each.",
    ),
    options.distinct,
)


def all_options(command: options.Command) -> options.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
