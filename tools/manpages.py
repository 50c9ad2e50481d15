"""`python -m tools.manpages DIR` writes a man page for each command, from its `--help`."""

import sys
from dataclasses import replace
from pathlib import Path

import click
from click_extra.command_doc import iter_command_docs

from egi_cli import __version__
from egi_cli.cli.group import egi

_RELEASED = "2027-01-02"
_SHARED_SECTIONS = {
    "operands": (),
    "environment": (
        ("OMP_NUM_THREADS", "The number of cores to use; by default, all."),
        ("NUMBA_CACHE_DIR", "Where compiled kernels are kept; by default, beside the package."),
    ),
    "exit_status": (
        ("0", "Success."),
        ("1", "Bad input, or a failed run."),
        ("2", "Bad usage."),
        ("130", "Interrupted by Ctrl-C."),
        ("141", "The reader of the output went away, as head does."),
    ),
}


def _add_defaults(command: click.Command, context: click.Context) -> None:
    """The generator leaves defaults out, so put them in each option's help."""
    for option in command.params:
        if isinstance(option, click.Option) and (
            default := option.get_help_extra(context).get("default")
        ):
            option.help = f"{option.help} Default: {default.strip('()')}."
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            _add_defaults(child, click.Context(child, context))


if __name__ == "__main__":
    _add_defaults(egi, click.Context(egi, show_default=True))
    about = {"version": __version__, "date": _RELEASED, "authors": "The egi authors"}
    for path, page in iter_command_docs(egi, "egi", **about):
        roff = replace(page, **_SHARED_SECTIONS).to_roff()
        Path(sys.argv[1], f"{'-'.join(path)}.1").write_text(roff, encoding="utf-8")
