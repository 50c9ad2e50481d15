"""`egi analyze`"""

import os
import shlex
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from egi_cli.cli import options, splitting

Value = TypeVar("Value")


@click.command("analyze")
@click.argument("messages", type=options.INPUT_FILE, nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for the report and all other files. Run again to resume.",
)
@click.option(
    "--meanings",
    type=options.INPUT_FILE,
    multiple=True,
    help="Test whether the parts of messages stand for these. Give it once, or for each file.",
)
@click.option(
    "--control",
    type=options.INPUT_FILE,
    multiple=True,
    help="Set this language beside it, such as the untrained sender's. Once, or for each file.",
)
@click.option(
    "--trees",
    type=options.INPUT_FILE,
    multiple=True,
    help="Also search from these trees of the messages, and score them. Once, or for each file.",
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 1000, min_open=True),
    default=1.0,
    metavar="X",
    help="How hard to search for the grammar, as in induce; 0.1 is a quick look.",
)
@click.option(
    "--parser",
    type=click.Choice(["ccl", "diora"]),
    default="ccl",
    help="Whose trees to compare with the baselines', beside flat and branching ones.",
)
@options.search
@click.option(
    "--replicates",
    type=click.IntRange(2, 1000),
    default=5,
    metavar="N",
    help="Languages to draw from each baseline.",
)
@splitting.fraction
@splitting.cap
@click.option(
    "--group",
    metavar="REGEX",
    help="Average and compare the files in whose names this finds the same text; '' is one group.",
)
@click.option(
    "--segment",
    is_flag=True,
    help="Also join symbols into words, and relate those to the meanings.",
)
@click.option("--refine", is_flag=True, help="Also refine the grammar, to predict better.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    show_default="all cores",
    help="Grammars to induce at a time.",
)
@options.seed
@options.report_format
def command(
    messages: tuple[str, ...],
    out: Path,
    group: str | None,
    meanings: tuple[str, ...],
    control: tuple[str, ...],
    trees: tuple[str, ...],
    jobs: int | None,
    report_format: str,
    **settings: Any,
) -> None:
    """Say whether a language is compositional, and what grammar it takes.

    The parts mean something if a lexicon can read the messages of meanings that it has never seen.
    There is hierarchy if a grammar with phrases is clearly shorter than any finite-state one
    found. The language is also compared with random, shuffled, positional and Markov baselines.

    MESSAGES may be any files that `egi convert` reads without options, such as EGG's; meanings
    that they hold are used too.

    DIR gets report.html, results.csv with a row for each grammar, summary.json with a verdict for
    each file, the figures, and every file in between.

    \b
    Examples:
      egi analyze messages.txt --out study/
      egi analyze messages.txt --meanings meanings.csv --control untrained.txt --out study/
      egi analyze runs/*.txt --group 'V\\d+L\\d+' --out study/
    """
    for option, files in (("--meanings", meanings), ("--control", control), ("--trees", trees)):
        if len(files) not in (0, 1, len(messages)):
            each = f", or once for each of {len(messages)} files" * (len(messages) > 1)
            raise click.UsageError(f"give {option} once{each}")
    if jobs:
        os.environ["OMP_NUM_THREADS"] = str(jobs)  # so that no single step takes more either

    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.foreign.conversion import convert
    from egi_cli.formats.meanings import read_meanings
    from egi_cli.formats.treebank import read_treebank
    from egi_cli.study.names import group_of, input_names

    names = input_names(messages)
    groups = (
        {}
        if group is None
        else {n: group_of(group, n, m) for n, m in zip(names, messages, strict=True)}
    )
    read = _read_each(names, messages, lambda f: convert(f, meanings=False if meanings else None))
    tables = _read_each(names, meanings, read_meanings)
    controls = _read_each(names, control, lambda file: convert(file, meanings=None))
    treebanks = _read_each(names, trees, read_treebank)

    from egi_cli.study.analysis import analyze
    from egi_cli.study.reporting.tables import terminal_tables
    from egi_cli.study.settings import StudySettings

    with progress_bar() as progress:
        study = analyze(
            {name: corpus for name, (corpus, _) in read.items()},
            out,
            settings=StudySettings(**settings),
            meanings=tables or {name: table for name, (_, table) in read.items() if table},
            groups=groups,
            trees=treebanks,
            control={name: corpus for name, (corpus, _) in controls.items()},
            control_meanings={name: table for name, (_, table) in controls.items() if table},
            jobs=jobs,
            command=_command_line(),
            progress=progress,
        )
    rows = study.results if report_format == "csv" else study.summary()
    write_report(rows, list(terminal_tables(study)), report_format, "-")


def _read_each(
    names: Sequence[str], files: Sequence[str], read: Callable[[str], Value]
) -> dict[str, Value]:
    """What each language has of an option that is given never, once, or once for each."""
    values = {file: read(file) for file in dict.fromkeys(files)}
    return {name: values[file] for name, file in zip(names, cycle(files))}


def _command_line() -> str:
    """This command, without the options that leave the results as they are."""
    context = click.get_current_context()
    words = ["egi", "analyze", *context.params["messages"]]
    for parameter in context.command.params:
        name, option = str(parameter.name), parameter.opts[-1]
        given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if given and name not in ("messages", "out", "jobs", "report_format"):
            values = context.params[name] if parameter.multiple else [context.params[name]]
            for value in values:
                words += [option] if value is True else [option, str(value)]
    return shlex.join([*words, "--out", "DIR"])
