"""Means over runs, and the t-tests of van der Wal et al. (2020), from rows of results."""

import logging
import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scipy.special import stdtr

from egi_cli.core.errors import EgiError, quote
from egi_cli.study.names import find, group_of, natural_order

Result = Mapping[str, Any]

BASELINE_NAMES = r"(?<![A-Za-z])(rand(om)?|shuf(fled)?|positional|markov|structured)(?![A-Za-z])"
_SEED = re.compile(r"(?<![A-Za-z])(seed|run|s)[-_= ]?\d+(?![A-Za-z\d])")
_SEPARATORS = "-_/.: "
_BOOKKEEPING = {"name", "input", "group", "baseline", "replicate", "cheapest"}

log = logging.getLogger(__name__)


@dataclass
class Group:
    """Runs that differ only by chance, and the runs of each baseline that they are tested on."""

    runs: list[Result] = field(default_factory=list)
    baselines: dict[str, list[Result]] = field(default_factory=dict)


class Test(NamedTuple):
    """A baseline's mean, and the two-sided one-sample t-test of a group's runs against it."""

    value: float
    t: float | None
    p: float | None


class Statistic(NamedTuple):
    """One measure over the runs of one group that have it."""

    group: str
    measure: str
    runs: int
    mean: float
    sd: float | None
    tests: dict[str, Test]

    def rows(self) -> list[dict[str, Any]]:
        """A flat row for each baseline, or one row if there is none."""
        own = {key: value for key, value in self._asdict().items() if key != "tests"}
        keys = "baseline", "baseline_mean", "t", "p"
        tests = [dict(zip(keys, (name, *test), strict=True)) for name, test in self.tests.items()]
        return [own | test for test in tests or [dict.fromkeys(keys)]]


def summarize(
    results: Iterable[Result],
    *,
    group: str | None = None,
    baseline: str = BASELINE_NAMES,
    measures: Sequence[str] = (),
) -> list[Statistic]:
    """The mean and s.d. of each measure (by default, every number) in each group of `gather`.

    >>> costs = {"a-s0": 1.0, "a-s1": 3.0, "a-random": 5.0}
    >>> (gdl,) = summarize({"name": name, "gdl": cost} for name, cost in costs.items())
    >>> gdl.group, gdl.mean, gdl.tests["random"].t
    ('a', 2.0, -3.0)
    """
    return describe(gather(results, group=group, baseline=baseline), measures)


def gather(
    results: Iterable[Result], *, group: str | None = None, baseline: str = BASELINE_NAMES
) -> dict[str, Group]:
    """Sort rows into groups by their `name`.

    A row is a baseline's if the pattern `baseline` is found in its name. Its group is what the
    pattern `group` finds there or, without one, the name less the baseline and a seed such as
    `s0` or `seed-1`. Rows of `analyze` say what they are, and only each cheapest grammar counts.
    """
    groups: dict[str, Group] = {}
    for row in results:
        if row.get("input") is not None:
            if not row.get("cheapest"):
                continue
            name, kind = str(row["input"]), row.get("baseline")
        else:
            name = "" if row.get("name") is None else str(row["name"])
            found = find(baseline, name)
            kind = found and found[0]
        if group is not None:
            label = group_of(group, name)
        else:
            label = str(row.get("group") or _stem(name, "" if row.get("input") else kind or ""))
        members = groups.setdefault(label, Group())
        (members.baselines.setdefault(kind, []) if kind else members.runs).append(row)
    for label, members in groups.items():
        _drop_partial_baselines(label, members)
    return dict(sorted(_with_runs(groups), key=lambda item: natural_order(item[0])))


def describe(groups: Mapping[str, Group], measures: Sequence[str] = ()) -> list[Statistic]:
    """The statistics of each group, measure by measure."""
    rows = [row for members in groups.values() for row in members.runs]
    columns = dict.fromkeys(key for row in rows for key in row if key not in _BOOKKEEPING)
    numeric = [column for column in columns if values_of(rows, column)]
    if not numeric:
        raise EgiError("the rows hold no numbers; make them with `egi evaluate --format csv`")
    for measure in measures:
        if measure not in columns:
            raise EgiError(f"no row has {quote(measure)}; choose from {', '.join(numeric)}")
    return [
        _statistic(label, measure, members)
        for label, members in groups.items()
        for measure in measures or numeric
        if values_of(members.runs, measure)
    ]


def values_of(rows: Iterable[Result], measure: str) -> list[float]:
    """The measure in the rows where it is a finite number."""
    cells = (row.get(measure) for row in rows)
    numbers = (cell for cell in cells if isinstance(cell, int | float))
    return [float(number) for number in numbers if math.isfinite(number)]


def depth_counts(rows: Iterable[Result]) -> dict[int, int]:
    """The rows' histograms of parse depths, added up."""
    total: Counter[int] = Counter()
    for row in rows:
        if isinstance(depths := row.get("depths"), Mapping):
            total.update({int(depth): count for depth, count in depths.items()})
    return dict(sorted(total.items()))


def _statistic(label: str, measure: str, members: Group) -> Statistic:
    values = values_of(members.runs, measure)
    mean = statistics.mean(values)
    sd = statistics.stdev(values) if len(values) > 1 else None
    tests = {}
    for kind, rows in members.baselines.items():
        if others := values_of(rows, measure):
            value, t, p = statistics.mean(others), None, None
            if sd is not None and sd > 1e-12 * abs(mean):  # else equal but for rounding
                t = (mean - value) / (sd / math.sqrt(len(values)))
                p = float(2 * stdtr(len(values) - 1, -abs(t)))
            tests[kind] = Test(value, t, p)
    return Statistic(label, measure, len(values), mean, sd, tests)


def _drop_partial_baselines(label: str, members: Group) -> None:
    """`analyze` draws no baselines for a tiny language, and the others' do not stand for it."""
    drawn = {row.get("input") for rows in members.baselines.values() for row in rows}
    lacking = [row["input"] for row in members.runs if row.get("input") not in {None, *drawn}]
    if lacking and drawn - {None}:
        log.warning("the group %s is not tested, since %s has no baselines", label, lacking[0])
        members.baselines.clear()


def _with_runs(groups: Mapping[str, Group]) -> Iterable[tuple[str, Group]]:
    """Baselines that have no runs to be compared with become groups of their own."""
    for label, members in groups.items():
        if members.runs:
            yield label, members
        else:
            for kind, rows in members.baselines.items():
                yield kind if label == "all" else f"{label} {kind}", Group(rows)


def _stem(name: str, baseline: str) -> str:
    """The name without its baseline and seed.

    >>> _stem("ccl/V6L3s0", ""), _stem("V6L3_rand/ccl", "rand"), _stem("seed-2", "")
    ('ccl/V6L3', 'V6L3/ccl', 'all')
    """
    dropped = f"{_SEED.pattern}|{re.escape(baseline)}([-_]?\\d+\\b)?" if baseline else _SEED.pattern
    return re.sub(f"[{_SEPARATORS}]*({dropped})", "", name).strip(_SEPARATORS) or "all"
