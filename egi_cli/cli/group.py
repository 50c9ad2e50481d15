"""The `egi` command, which imports a subcommand's module only when it is asked for."""

from importlib import import_module

import click

from egi_cli import __version__

SECTIONS = {
    "Languages": ["train-game", "extract", "convert", "split", "baseline", "segment"],
    "Trees": ["parse-ccl", "parse-diora", "parse-branching", "parse-pcfg"],
    "Grammars": ["induce", "label-bmm", "refine", "sample"],
    "Meanings": ["lexicon", "translate", "interpret"],
    "Results": ["evaluate", "compare", "draw", "score", "summarize", "analyze"],
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in SECTIONS.items():
            rows = [(name.ljust(width), _load(name).get_short_help_str(70)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"egi_cli.cli.commands.{name.replace('-', '_')}").command
    return command


@click.group(
    "egi",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, message="egi %(version)s")
def egi() -> None:
    """Find the grammar of a language that neural agents invented.

    Start with `analyze`, which says whether a language is compositional and what kind of grammar
    it takes. `induce` finds the grammar itself, and `lexicon` what the pieces mean. Each command
    is a filter over plain text; a file in brackets defaults to standard input.

    \b
    Examples:
      egi analyze messages.txt --meanings meanings.csv --out study/
      egi induce messages.txt | egi draw
      egi lexicon messages.txt meanings.csv
      egi parse-ccl messages.txt | egi label-bmm > grammar.pcfg
    """
