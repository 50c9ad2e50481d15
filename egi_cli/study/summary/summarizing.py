"""Means over runs, tests against baselines, curves over training, and contrasts of conditions.

The run is the unit of every statistic: no mean or test takes two rows of one run.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from egi_cli.core.cells import column_named
from egi_cli.core.errors import EgiError, quote
from egi_cli.study import columns
from egi_cli.study.columns import Result
from egi_cli.study.summary.groups import (
    Group,
    at_last,
    averaged,
    bucket,
    gather,
    refuse_repeats,
)
from egi_cli.study.summary.runs import Observation, epoch_in_name, number_in, observe
from egi_cli.study.summary.statistics import Contrast, Statistic, contrast, describe

LAST, MEAN, EACH = "last", "mean", "each"

log = logging.getLogger(__name__)


class Summary(list[Statistic]):
    """A statistic for each group and measure, and whatever `by` and `over` added."""

    def __init__(self, groups: Sequence[Group], measures: Sequence[str]) -> None:
        super().__init__(describe(groups, measures))
        self.groups = groups
        self.curves: list[Statistic] = []
        self.contrasts: list[Contrast] = []
        self.axis: str | None = None  # the column that steps come from
        self.moment = ""  # in words, where the runs were taken, if they have several steps

    def rows(self) -> list[dict[str, Any]]:
        """Flat rows for programs. With curves or conditions, `kind` tells them apart."""
        conditions = {group.label: group.condition for group in self.groups}
        if not self.curves and not any(conditions.values()):
            return [row for statistic in self for row in statistic.rows()]

        def labelled(kind: str, about: Mapping[str, Any], row: dict[str, Any]) -> dict[str, Any]:
            row = {"kind": kind} | row
            levels = {
                f"by_{key}" if key in (*row, *Contrast._fields[1:-1]) else key: level
                for key, level in about.items()
                if key != columns.GROUP and level is not None
            }
            return {"kind": kind, columns.GROUP: row[columns.GROUP]} | levels | row

        rows, axis = [], self.axis or columns.STEP
        for kind, statistics in (("mean", self), ("curve", self.curves)):
            for statistic in statistics:
                about = {axis: statistic.step, **conditions.get(statistic.group, {})}
                rows += [labelled(kind, about, row) for row in statistic.rows()]
        for row in map(Contrast._asdict, self.contrasts):
            rows.append(labelled("contrast", {axis: row.pop("step")}, row))
        return rows


def summarize(
    results: Iterable[Result],
    *,
    group: str | None = None,
    baseline: str | None = None,
    measures: Sequence[str] = (),
    by: Sequence[str] = (),
    over: str | None = None,
    at: str | float | None = None,
) -> Summary:
    """The mean and s.d. of each measure (by default, every number) in each group of runs.

    `results` are dictionaries, or a pandas frame. Groups are the values of the columns `by`, and
    then each pair of them is in `.contrasts`. Otherwise a row's group is what the pattern `group`
    finds in its name, or the name less a seed such as `s0`. A row is a baseline's if the pattern
    `baseline` is found in its name. With `over`, `.curves` has the statistics at each value of
    that column. For all else, a run with several steps is taken `at` its "last" one, at a given
    one, as its "mean" over the steps that all runs share, or at "each" in turn.

    >>> costs = {"a-s0": 1.0, "a-s1": 3.0, "a-random": 5.0}
    >>> (gdl,) = summarize({"name": name, "gdl": cost} for name, cost in costs.items())
    >>> gdl.group, gdl.mean, round(gdl.tests["random"].t, 6)
    ('a', 2.0, -3.0)
    """
    by, measures = ([each] if isinstance(each, str) else list(each) for each in (by, measures))
    sweep = bool(by or over or at is not None)
    rows = _rows(results, [*measures, *by, *filter(None, [over])], sweep)
    known = dict.fromkeys(key for row in rows for key in row)
    by = list(dict.fromkeys(_column(name, [*known, columns.GROUP]) for name in by))
    over = over and _column(over, known)
    if over in by:
        raise EgiError(f"{quote(over or '')} cannot be both the conditions and the steps")
    time = next((column for column in columns.TIMES if column in known), None)
    time = None if any(column in columns.TIMES for column in by) else time
    axis = over or time

    # An epoch that is a condition is still no part of a run's name.
    named_by = axis or next((column for column in by if column in columns.TIMES), None)
    groups = gather(observe(rows, named_by, baseline, sweep), group, by, over)
    measures = _measures(groups, measures, [*by, *filter(None, [over])])
    if over:
        _refuse_stepless(groups, over)
    if over and time and over not in columns.TIMES:
        groups = [each.select(lambda run: _last_of_each_step(run, time)) for each in groups]
    for each in groups if sweep else ():
        refuse_repeats(each)

    taken, moment = _take(groups, at, axis, curves=bool(over))
    summary = Summary(taken, measures)
    summary.axis, summary.moment = axis, moment
    if over:
        summary.curves = describe([at for each in groups for at in each.by_step()], measures)
    if by:
        summary.contrasts = contrast(taken, measures)
    return summary


def depth_counts(rows: Iterable[Result]) -> dict[int, int]:
    """The rows' histograms of parse depths, added up."""
    total: Counter[int] = Counter()
    for row in rows:
        if isinstance(depths := row.get("depths"), Mapping):
            total.update({int(depth): count for depth, count in depths.items()})
    return dict(sorted(total.items()))


def _rows(results: Any, wanted: Sequence[str], sweep: bool) -> list[dict[str, Any]]:
    """Of the rows of `analyze`, only each cheapest grammar counts."""
    records = results.to_dict("records") if hasattr(results, "to_dict") else results
    rows = columns.match_case(records, wanted)
    rows = [row for row in rows if row.get(columns.INPUT) is None or row.get(columns.CHEAPEST)]
    if not rows:
        raise EgiError("there are no results to summarize")
    if sweep and not any(time in row for row in rows for time in columns.TIMES):
        for row in rows:
            if (epoch := epoch_in_name(row)) is not None:
                row[columns.EPOCH] = epoch
    return rows


def _column(wanted: str, known: Iterable[str]) -> str:
    if found := column_named(wanted, known):
        return found
    raise EgiError(f"no row has {quote(wanted)}; choose from {', '.join(dict.fromkeys(known))}")


def _measures(groups: Sequence[Group], wanted: Sequence[str], labels: Sequence[str]) -> list[str]:
    rows = [member.row for group in groups for member in group.runs]
    known = dict.fromkeys(key for row in rows for key in row)
    candidates = (key for key in known if key not in columns.LABELS and key not in labels)
    numeric = [key for key in candidates if any(number_in(row, key) is not None for row in rows)]
    if not numeric and not wanted:
        raise EgiError("the rows hold no numbers; make them with `egi score --format csv`")
    chosen = (column_named(name, known) or _column(name, numeric) for name in wanted)
    return list(dict.fromkeys(chosen)) or numeric


def _refuse_stepless(groups: Sequence[Group], over: str) -> None:
    for member in (member for group in groups for member in group.runs if member.step is None):
        raise EgiError(f"the row {quote(member.name)} has no number under {quote(over)}")


def _last_of_each_step(run: list[Observation], time: str) -> list[Observation]:
    return [last for rows in bucket(run, lambda o: o.step).values() for last in at_last(rows, time)]


def _take(
    groups: Sequence[Group], at: str | float | None, axis: str | None, curves: bool
) -> tuple[list[Group], str]:
    """The groups with one row a run, and words for which row that is."""
    runs = [run for each in groups for run in bucket(each.runs, lambda o: o.run).values()]
    steps = [{member.step for member in run} for run in runs]
    if at is None:
        if axis is None or all(len(own) == 1 for own in steps):
            return _take(groups, EACH, axis, curves) if curves else (list(groups), "")
        at = LAST
    if axis is None:
        raise EgiError(f"the rows have no {columns.EPOCH}; name the column of steps with --over")
    if at == LAST:
        taken = [each.select(at_last) for each in groups]
        ends = sorted({o.step for each in taken for o in each.runs if o.step is not None})
        if len(ends) < 2:
            return [replace(each, step=next(iter(ends), None)) for each in taken], ""
        span = f"{ends[0]:.12g} to {ends[-1]:.12g}"
        log.info("the runs end at %s %s; `--at` takes them all at one %s", axis, span, axis)
        return taken, f"at its last {axis} ({span})"
    if at == MEAN:
        if not (shared := set.intersection(*steps)):
            raise EgiError(f"there is no {axis} that all runs have, so none to average over")
        taken = [each.select(lambda run: averaged(run, shared)) for each in groups]
        return taken, f"averaged over the values of {axis} that all runs have ({len(shared)})"
    taken = [at_step for each in groups for at_step in each.by_step()]
    if at == EACH:
        return taken, ""
    if not (taken := [each for each in taken if each.step == at]):
        raise EgiError(f"no run has the {axis} {at}; give one that some have, last, mean or each")
    return taken, ""
