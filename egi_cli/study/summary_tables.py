"""Means and t-tests as people read them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.study.summary import Statistic
from egi_cli.study.wording import count

_FRACTIONS = ("coverage", "overgeneration", "precision", "recall", "f1")


def statistics_tables(statistics: Sequence[Statistic]) -> Iterator[Table]:
    """A table for each group, with a row for each measure."""
    for group, same in groupby(statistics, lambda statistic: statistic.group):
        measures = list(same)
        runs = max(statistic.runs for statistic in measures)
        kinds = list(dict.fromkeys(kind for statistic in measures for kind in statistic.tests))
        rows = [
            [s.measure, mean_and_sd(s) + f" (n={s.runs})" * (s.runs < runs)]
            + [against(s, kind) for kind in kinds]
            for s in measures
        ]
        yield Table(f"{group}: {count(runs, 'run')}", ["measure", "mean ± s.d.", *kinds], rows)


def mean_and_sd(statistic: Statistic) -> str:
    figures = [statistic.mean] if statistic.sd is None else [statistic.mean, statistic.sd]
    return " ± ".join(_figure(statistic.measure, f, statistic.mean) for f in figures)


def against(statistic: Statistic, baseline: str) -> str:
    """A baseline's value, and the p of the t-test against it."""
    if baseline not in statistic.tests:
        return MISSING
    value, _, p = statistic.tests[baseline]
    test = "" if p is None else " (p<0.001)" if p < 0.001 else f" (p={p:.3f})"
    return _figure(statistic.measure, value, value) + test


def _figure(measure: str, value: float, magnitude: float) -> str:
    if any(word in measure.split("_") for word in _FRACTIONS) and "samples" not in measure:
        return percent(value)
    return number(value, 0 if abs(magnitude) >= 100 else 2)
