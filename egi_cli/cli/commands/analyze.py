"""`egi analyze`"""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from egi_cli.cli import options, splitting

if TYPE_CHECKING:
    from egi_cli.formats.tables import Table
    from egi_cli.study.records import Study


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
    "--parser",
    type=click.Choice(["ccl", "diora"]),
    default="ccl",
    help="Whose trees to try, beside flat, left- and right-branching ones.",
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
    help="Average the files in whose names this finds the same text; '' makes one group.",
)
@click.option(
    "--meanings",
    type=options.INPUT_FILE,
    multiple=True,
    help="Also relate the grammar to these meanings. Give it once, or once for each file.",
)
@click.option(
    "--segment", is_flag=True, help="Also join symbols into words, and induce from those."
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
    jobs: int | None,
    report_format: str,
    **settings: Any,
) -> None:
    """Say whether a language has syntax, with a report.

    Splits each file, induces grammars and evaluates them, then does the same for random,
    shuffled, positional and Markov baselines. A language beats a baseline when its grammar and
    messages together take clearly fewer bits to write down.

    MESSAGES may be any files that `egi convert` reads without options, such as EGG's; meanings
    that they hold are used too.

    DIR gets report.html, results.csv with a row for each grammar, summary.json with a verdict for
    each file, the figures, and every file in between.

    \b
    Examples:
      egi analyze messages.txt --out study/
      egi analyze runs/*.txt --group 'V\\d+L\\d+' --out study/
      egi analyze messages.txt --meanings meanings.csv --segment --refine --out study/
    """
    if len(meanings) not in (0, 1, len(messages)):
        raise click.UsageError(f"give --meanings once, or once for each of {len(messages)} files")
    if jobs:
        os.environ["OMP_NUM_THREADS"] = str(jobs)  # so that no single step takes more either

    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.foreign.conversion import convert
    from egi_cli.formats.meanings import read_meanings
    from egi_cli.study.names import group_of, input_names

    names = input_names(messages)
    groups = (
        {}
        if group is None
        else {n: group_of(group, n, m) for n, m in zip(names, messages, strict=True)}
    )
    read = [convert(file, meanings=False if meanings else None) for file in messages]
    corpora = {name: corpus for name, (corpus, _) in zip(names, read, strict=True)}
    tables = [read_meanings(file) for file in meanings] if meanings else [r.meanings for r in read]
    described = zip(names, tables * len(names) if len(tables) == 1 else tables, strict=True)

    from egi_cli.study.analysis import analyze
    from egi_cli.study.runs import StudySettings

    with progress_bar() as progress:
        study = analyze(
            corpora,
            out,
            settings=StudySettings(**settings),
            meanings={name: table for name, table in described if table},
            groups=groups,
            jobs=jobs,
            command=_command_line(),
            progress=progress,
        )
    rows = study.results if report_format == "csv" else study.summary()
    write_report(rows, list(_tables(study)), report_format, "-")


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


def _tables(study: "Study") -> Iterator["Table"]:
    from egi_cli.formats.tables import Table
    from egi_cli.study import evidence, wording

    several = len(study.languages) > 1
    for findings in study.languages:
        verdict = findings.verdict
        remarks = [[wording.headline(verdict)], *([f"- {c}"] for c in wording.caveats(verdict))]
        yield Table(f"{findings.name}: {evidence.size(verdict.usage)}", [], remarks)
        if not several:
            yield from [evidence.baselines_table(findings)] * bool(verdict.comparisons)
            yield evidence.grammar_table(findings)
            yield from findings.extensions.tables
    if several:
        yield evidence.overview_table(study.languages)
    yield from evidence.group_tables(study.statistics)
    yield Table(f"The report is {study.folder / 'report.html'}", [], [])
