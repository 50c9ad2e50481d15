"""`egi summarize`"""

from pathlib import Path
from typing import Any

import click

from egi_cli.cli import options


def _moment(ctx: click.Context, param: click.Parameter, value: str | None) -> str | float | None:
    if value is None or value in ("last", "mean", "each"):
        return value
    try:
        return int(value) if value.isdecimal() else float(value)
    except ValueError:
        raise click.BadParameter("give a number, last, mean or each") from None


@click.command("summarize")
@click.argument("results", type=options.INPUT_FILE, nargs=-1)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Contrast each pair of this column's values; may be repeated.",
)
@click.option("--over", metavar="COLUMN", help="Give curves over this column, such as epoch.")
@click.option(
    "--at",
    metavar="N|last|mean|each",
    callback=_moment,
    show_default="last",
    help="Where runs with several epochs are compared: at one, at their last, on their mean, or"
    " at each.",
)
@click.option(
    "--group",
    metavar="REGEX",
    show_default="the name less its seed",
    help="Group rows by what this finds in their names; '' makes one group.",
)
@click.option(
    "--baseline",
    metavar="REGEX",
    show_default="the kinds of `egi baseline`, rand and shuf",
    help="Rows whose names hold this are baselines for their group; '' means none.",
)
@click.option(
    "-m",
    "--measure",
    "measures",
    multiple=True,
    metavar="KEY",
    show_default="every number",
    help="Report only this column; may be repeated.",
)
@click.option(
    "--plots-out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also plot each measure, and each group's depths, as SVG and PDF in this folder.",
)
@click.option(
    "--format",
    "report_format",
    type=click.Choice(["table", "json", "csv", "latex"]),
    default="table",
    help="Tables for people, JSON or CSV for programs, or booktabs tables for a paper.",
)
@options.output
def command(
    results: tuple[str, ...],
    plots_out: Path | None,
    report_format: str,
    output: str,
    **choices: Any,
) -> None:
    """Average many runs, with curves and tests.

    Reads the CSV or JSON rows of `score`, `evaluate`, `compare` or `analyze`, by default from
    standard input, and gives each measure's mean and s.d. in each group of runs. The run is the
    unit of every test, so the epochs of one run never count as independent.

    With --by, groups are the values of a column, and each pair of them gets its difference, a 95%
    interval and a p with Holm's correction. Otherwise rows are grouped by name: V6L3-s0 and
    V6L3-seed1 are runs of the group V6L3. It is tested against V6L3-random by a one-sample t-test,
    or by a paired one if each run has its own baseline, such as V6L3-s0-random.

    \b
    Examples:
      egi summarize results/*.csv -m gdl -m held_out_coverage
      egi summarize results.csv --group 'V\\d+' --format csv --plots-out plots/
      egi summarize scores.csv --by vocab --over epoch --plots-out figures/ --format latex
    """
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.results import read_results
    from egi_cli.study.columns import LABELS
    from egi_cli.study.summary.summarizing import summarize
    from egi_cli.study.summary.tables import summary_tables

    conditions = [*choices["by"], *LABELS]
    rows = [row for file in results or ["-"] for row in read_results(file, conditions=conditions)]
    summary = summarize(rows, **choices)
    if plots_out:
        from egi_cli.study.figures import plot_summary

        plot_summary(summary, plots_out)
    # Beside contrasts, a paper shows curves as figures.
    tables = summary_tables(summary, curves=not (report_format == "latex" and summary.contrasts))
    write_report(summary.rows(), tables, report_format, output)
