"""Arguments and options that several commands share."""

import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from egi_cli.core.errors import EgiError

Command = TypeVar("Command", bound=Callable[..., Any])


class _File(click.ParamType[str]):
    """A file name or `-`. Opening it is left to the readers and writers."""

    name = "file"

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return click.Path().shell_complete(ctx, param, incomplete)

    def claim(self, key: str, param: click.Parameter | None, ctx: click.Context | None) -> bool:
        """Note that `param` uses a file or stream; false if another parameter already does."""
        claims = ctx.meta.setdefault(type(self).__name__, {}) if ctx else {}
        return bool(claims.setdefault(key, param) is param)

    def keep_apart(self, value: str, writing: bool, ctx: click.Context | None) -> None:
        """Refuse a file that is both read and written, under any of its names."""
        try:
            status = os.fstat(int(writing)) if value == "-" else Path(value).stat()
        except OSError:
            return
        if ctx and stat.S_ISREG(status.st_mode):
            uses = ctx.meta.setdefault("files", {}).setdefault((status.st_dev, status.st_ino), {})
            uses[writing] = value
            if len(uses) == 2:
                name = uses[False] if uses[True] == "-" else uses[True]
                problem = f"{name} is an input and would be overwritten; write somewhere else"
                raise click.UsageError(problem, ctx)


class _InputFile(_File):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value == "-" and not self.claim(value, param, ctx):
            self.fail("only one input can be standard input; name a file", param, ctx)
        self.keep_apart(value, False, ctx)
        return value


class _OutputFile(_File):
    """Checked at once, so that a mistyped folder does not cost a long run."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        path = Path(value)
        if value != os.devnull and not self.claim(os.path.realpath(value), param, ctx):
            self.fail("two outputs cannot go to the same place", param, ctx)
        if ctx and not ctx.resilient_parsing and (path.is_dir() or not path.parent.is_dir()):
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise EgiError(f"{value}: cannot write it: {problem}")
        self.keep_apart(value, True, ctx)
        return value


INPUT_FILE = _InputFile()
OUTPUT_FILE = _OutputFile()


def refuse_overwriting(outputs: Iterable[Path]) -> None:
    """For outputs that no option names: make it a usage error if one is also an input."""
    for path in outputs:
        OUTPUT_FILE.keep_apart(str(path), True, click.get_current_context())


def refuse_together(option: str, others: list[str], reason: str) -> None:
    """Make it a usage error to give the parameter `option` with any of `others`."""
    context = click.get_current_context()
    given = {
        parameter.name: parameter.opts[-1]
        for parameter in context.command.params
        if context.get_parameter_source(str(parameter.name)) is ParameterSource.COMMANDLINE
    }
    for other in others:
        if option in given and other in given:
            raise click.UsageError(
                f"{given[other]} cannot go with {given[option]}, {reason}", context
            )


def piped_argument(name: str) -> Callable[[Command], Command]:
    """An input file that defaults to standard input."""
    return click.argument(name, type=INPUT_FILE, default="-")


output = click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    default="-",
    show_default="standard output",
    help="Write here, atomically.",
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Seed of all random choices."
)
report_format = click.option(
    "--format",
    "report_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="A table for people, or JSON or CSV for programs.",
)
distinct = click.option(
    "--distinct", is_flag=True, help="Keep only the first occurrence of each message."
)
keep_punctuation = click.option(
    "--keep-punctuation", is_flag=True, help="Keep the leaves that a treebank tags as punctuation."
)
meanings_out = click.option(
    "--meanings-out", type=OUTPUT_FILE, help="Also write each message's meaning here, as CSV."
)
search = click.option(
    "--search",
    type=click.Choice(["best", "paper"]),
    default="best",
    help="How to look for labels: thoroughly, or by the published greedy merging.",
)
