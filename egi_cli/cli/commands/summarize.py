"""`egi summarize`"""

from pathlib import Path

import click

from egi_cli.cli import options


@click.command("summarize")
@click.argument("results", type=options.INPUT_FILE, nargs=-1)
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
    help="Rows whose names hold this are baselines for their group.",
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
@options.report_format
@options.output
def command(
    results: tuple[str, ...],
    group: str | None,
    baseline: str | None,
    measures: tuple[str, ...],
    plots_out: Path | None,
    report_format: str,
    output: str,
) -> None:
    """Average many results, and test them against baselines.

    Reads the CSV or JSON rows of `evaluate`, `compare` or `analyze`, by default from standard
    input. For each group it gives each measure's mean and s.d., and the p of a two-sided
    one-sample t-test against each baseline's mean.

    Rows are grouped by their --name. V6L3-s0 and V6L3-seed1 are runs of the group V6L3, and
    V6L3-random is its baseline.

    \b
    Examples:
      egi summarize results/*.csv -m gdl -m held_out_coverage
      egi summarize results.csv --group 'V\\d+' --format csv --plots-out plots/
    """
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.results import read_results
    from egi_cli.study.summary import BASELINE_NAMES, describe, gather
    from egi_cli.study.summary_tables import statistics_tables

    rows = [row for source in results or ["-"] for row in read_results(source)]
    groups = gather(rows, group=group, baseline=baseline or BASELINE_NAMES)
    statistics = describe(groups, measures)
    if plots_out:
        from egi_cli.study.figures import plot_groups

        plot_groups(groups, statistics, plots_out)
    flat = [row for statistic in statistics for row in statistic.rows()]
    write_report(flat, list(statistics_tables(statistics)), report_format, output)
