"""The statistics of groups that have one row for each run."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from egi_cli.study import columns
from egi_cli.study.summary import inference
from egi_cli.study.summary.groups import Group, bucket, values_of
from egi_cli.study.summary.runs import Observation

ONE_SAMPLE, PAIRED, WELCH = "one-sample", "paired", "welch"

log = logging.getLogger(__name__)


class Test(NamedTuple):
    """A baseline's mean, and the two-sided t-test of a group's runs against it."""

    value: float
    t: float | None
    p: float | None
    test: str = ONE_SAMPLE


class Statistic(NamedTuple):
    """One measure over the runs of one group that have it. `low` to `high` is a 95% interval."""

    group: str
    measure: str
    runs: int
    mean: float
    sd: float | None
    tests: dict[str, Test]
    low: float | None = None
    high: float | None = None
    step: float | None = None

    def rows(self) -> list[dict[str, Any]]:
        """A flat row for each baseline, or one row if there is none."""
        own, cut = list(self._asdict().items()), self._fields.index("tests")
        keys = "baseline", "baseline_mean", *Test._fields[1:]
        tests = [dict(zip(keys, (name, *test), strict=True)) for name, test in self.tests.items()]
        return [
            dict(own[:cut]) | test | dict(own[cut + 1 : -1])
            for test in tests or [dict.fromkeys(keys)]
        ]


class Contrast(NamedTuple):
    """The mean of `group` less that of `versus`, with a 95% interval and a two-sided test.

    `p_corrected` is by Holm's method, over all the contrasts of a summary.
    """

    group: str
    versus: str
    measure: str
    runs: int
    versus_runs: int
    difference: float
    low: float | None
    high: float | None
    t: float | None
    df: float | None
    p: float | None
    p_corrected: float | None
    test: str
    step: float | None


def describe(groups: Sequence[Group], measures: Sequence[str]) -> list[Statistic]:
    """A statistic for each group and each measure that some of its runs have."""
    statistics = []
    for group in groups:
        for measure in measures:
            if values := values_of((member.row for member in group.runs), measure):
                mean, low, high, *_ = inference.one_sample(values)
                if low is None and len(values) > 1:
                    low = high = mean
                tests = dict(_baseline_tests(group, measure, values))
                figures = len(values), mean, inference.sd(values), tests, low, high
                statistics.append(Statistic(group.label, measure, *figures, group.step))
    return statistics


def _baseline_tests(group: Group, measure: str, values: list[float]) -> Iterator[tuple[str, Test]]:
    """Paired where the baselines are the runs' own; else against their mean, as in the paper."""
    for kind, members in group.baselines.items():
        runs = Counter(member.run for member in group.runs)
        own, theirs = _pairs(group.runs, members, measure)
        if len(own) > 1 and all(runs[member.run] == 1 for member in members):
            test = inference.paired(own, theirs)
            yield kind, Test(inference.mean(theirs), test.t, test.p, PAIRED)
        elif others := values_of((member.row for member in members), measure):
            test = inference.one_sample(values, inference.mean(others))
            yield kind, Test(inference.mean(others), test.t, test.p)


def _pairs(
    first: Sequence[Observation], second: Sequence[Observation], measure: str
) -> tuple[list[float], list[float]]:
    """The measure on both sides, for the runs that have it on both. Replicates are averaged."""
    ours, theirs = (
        {
            run: inference.mean(values)
            for run, members in bucket(side, lambda member: member.run).items()
            if run and (values := values_of((member.row for member in members), measure))
        }
        for side in (first, second)
    )
    shared = [run for run in ours if run in theirs]
    return [ours[run] for run in shared], [theirs[run] for run in shared]


def contrast(groups: Sequence[Group], measures: Sequence[str]) -> list[Contrast]:
    """Each group less each earlier one of the same stratum and step, measure by measure."""
    comparable = bucket(groups, lambda group: (group.stratum, group.step)).values()
    pairs = [pair for same in comparable for pair in combinations(same, 2)]
    if not pairs:
        log.warning("there is only one condition, so nothing to contrast")
    tried = (_contrast(later, first, measure) for measure in measures for first, later in pairs)
    contrasts = list(filter(None, tried))
    corrected = inference.holm([each.p for each in contrasts])
    return [each._replace(p_corrected=p) for each, p in zip(contrasts, corrected, strict=True)]


def _contrast(group: Group, versus: Group, measure: str) -> Contrast | None:
    """Welch's test, unless the two are the same runs at other epochs or on other splits."""
    differing = {key for key, level in group.condition.items() if versus.condition[key] != level}
    same_runs = differing <= {*columns.TIMES, *columns.STRATA}
    ours, theirs = _pairs(group.runs, versus.runs, measure) if same_runs else ([], [])
    kind = PAIRED
    if not ours:
        ours, theirs = (values_of((o.row for o in g.runs), measure) for g in (group, versus))
        kind = WELCH
    if not (ours and theirs):
        return None
    test = (inference.paired if kind == PAIRED else inference.welch)(ours, theirs)
    about = group.label, versus.label, measure, len(ours), len(theirs)
    return Contrast(*about, **test._asdict(), p_corrected=None, test=kind, step=group.step)
