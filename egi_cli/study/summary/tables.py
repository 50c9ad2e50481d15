"""Means, curves and tests as people read them."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import median

from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.study.summary.groups import bucket
from egi_cli.study.summary.statistics import PAIRED, Contrast, Statistic
from egi_cli.study.summary.summarizing import Summary
from egi_cli.study.wording import count

_FRACTIONS = re.compile(
    r"(induction_|held_out_)?coverage|overgeneration(_low|_high)?|(\w+_)?(precision|recall|f1)(_\w+)?"
)
_SIDE_BY_SIDE = 4  # groups that fit across a page


def summary_tables(summary: Summary, curves: bool = True) -> list[Table]:
    """The curves, the means and the contrasts."""
    axis = summary.axis or ""
    taken = f"Each run is taken {summary.moment}." if summary.moment else ""
    stepwise = len({statistic.step for statistic in summary}) > 1
    tables = list(curve_tables(summary.curves if curves else [], axis))
    if stepwise and not tables:
        tables += curve_tables(summary, axis)
    if any(group.condition for group in summary.groups) and not any(s.tests for s in summary):
        tables += [] if stepwise else _condition_tables(summary, axis, taken)
    elif not stepwise or any(statistic.tests for statistic in summary):
        tables += statistics_tables(summary, axis, taken)
    return [*tables, *contrast_tables(summary.contrasts, axis, taken)]


def statistics_tables(
    statistics: Sequence[Statistic], axis: str = "", note: str = ""
) -> Iterator[Table]:
    """A table for each group, with a row for each measure and a column for each baseline."""
    for (group, step), measures in bucket(statistics, lambda s: (s.group, s.step)).items():
        runs = max(statistic.runs for statistic in measures)
        kinds = list(dict.fromkeys(kind for statistic in measures for kind in statistic.tests))
        rows = [
            [s.measure, _cell(s, runs), *(against(s, kind) for kind in kinds)] for s in measures
        ]
        pairs = [
            k for k in kinds if any(s.tests[k].test == PAIRED for s in measures if k in s.tests)
        ]
        paired = f"Each run is paired with its own baseline: {', '.join(pairs)}." if pairs else ""
        yield Table(
            f"{group}{_at(axis, step)}: {count(runs, 'run')}",
            ["measure", "mean ± s.d.", *kinds],
            rows,
            note=f"{note} {paired}".strip(),
        )


def curve_tables(curves: Sequence[Statistic], axis: str) -> Iterator[Table]:
    """A table for each measure, with a row for each step and a column for each group."""
    for measure, points in bucket(curves, lambda point: point.measure).items():
        points.sort(key=lambda point: point.step or 0)
        rows = bucket(points, lambda point: f"{point.step:.12g}")
        groups = list(dict.fromkeys(point.group for point in curves if point.measure == measure))
        yield from _side_by_side(f"{measure}: mean ± s.d. over runs", axis, rows, groups)


def contrast_tables(
    contrasts: Sequence[Contrast], axis: str = "", note: str = ""
) -> Iterator[Table]:
    """One table if there is one pair of conditions, or else a table for each measure."""

    def pair(contrast: Contrast) -> str:
        return f"{contrast.group} − {contrast.versus}{_at(axis, contrast.step)}"

    single = len(set(map(pair, contrasts))) == 1
    for title, family in bucket(contrasts, pair if single else lambda c: c.measure).items():
        tests = dict.fromkeys("paired" if c.test == PAIRED else "Welch’s" for c in family)
        method = (
            f"Two-sided {' and '.join(tests)} t-tests over runs. The corrected p is Holm’s, for"
            f" {count(sum(each.p is not None for each in contrasts), 'test')}."
        )
        yield Table(
            title,
            ["measure" if single else "contrast", "difference", "95% interval", "p", "corrected p"],
            [[c.measure if single else pair(c), *_contrast_cells(c)] for c in family],
            note=f"{method} {note}".strip(),
        )


def mean_and_sd(statistic: Statistic, magnitude: float = 0.0) -> str:
    """With the decimals that suit `magnitude`, or else the mean."""
    figures = [statistic.mean] if statistic.sd is None else [statistic.mean, statistic.sd]
    return " ± ".join(
        _figures(statistic.measure, figures, magnitude or statistic.mean or max(figures))
    )


def against(statistic: Statistic, baseline: str) -> str:
    """A baseline's value, and the p of the t-test against it."""
    if baseline not in statistic.tests:
        return MISSING
    value, _, p, _ = statistic.tests[baseline]
    test = "" if p is None else f" (p{'=' * (p >= 0.001)}{_p(p)})"
    return _figures(statistic.measure, [value], value)[0] + test


def _condition_tables(statistics: Sequence[Statistic], axis: str, note: str) -> Iterator[Table]:
    groups = list(dict.fromkeys(statistic.group for statistic in statistics))
    title = "Mean ± s.d. over runs" + _at(axis, statistics[0].step if statistics else None)
    for table in _side_by_side(title, "measure", bucket(statistics, lambda s: s.measure), groups):
        yield table._replace(note=note)


def _side_by_side(
    title: str, heading: str, rows: dict[str, list[Statistic]], groups: Sequence[str]
) -> Iterator[Table]:
    cells = {label: {s.group: s for s in statistics} for label, statistics in rows.items()}
    measures = bucket(chain.from_iterable(rows.values()), lambda s: s.measure)
    typical = {m: median(abs(s.mean) for s in same) for m, same in measures.items()}

    def cell(statistic: Statistic | None, usual_runs: int) -> str:
        return _cell(statistic, usual_runs, typical[statistic.measure]) if statistic else MISSING

    for first in range(0, len(groups), _SIDE_BY_SIDE):
        runs = {
            group: max(row[group].runs for row in cells.values() if group in row)
            for group in groups[first : first + _SIDE_BY_SIDE]
        }
        body = [
            [label, *(cell(row.get(g), most) for g, most in runs.items())]
            for label, row in cells.items()
        ]
        yield Table(title, [heading, *(f"{group} (n={n})" for group, n in runs.items())], body)


def _cell(statistic: Statistic, usual_runs: int, magnitude: float = 0.0) -> str:
    return mean_and_sd(statistic, magnitude) + f" (n={statistic.runs})" * (
        statistic.runs < usual_runs
    )


def _contrast_cells(contrast: Contrast) -> list[str]:
    figures = [f for f in (contrast.difference, contrast.low, contrast.high) if f is not None]
    difference, *bounds = _figures(contrast.measure, figures, max(map(abs, figures)))
    interval = f"[{', '.join(bounds)}]" if bounds else MISSING
    return [difference, interval, _p(contrast.p), _p(contrast.p_corrected)]


def _at(axis: str, step: float | None) -> str:
    return "" if step is None else f" at {axis} {step:.12g}"


def _p(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p, 3)


def _figures(measure: str, values: Sequence[float], magnitude: float) -> list[str]:
    """Figures with the same decimals, enough to show `magnitude` however small."""
    size = abs(magnitude)
    if _FRACTIONS.fullmatch(measure):
        return list(map(percent, values))
    if size >= 1 or size < 1e-9:
        return [number(value, 0 if size >= 100 else 2) for value in values]
    return [number(value, max(3, -math.floor(math.log10(size)))) for value in values]
