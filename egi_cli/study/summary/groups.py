"""Sorting rows of results into groups of runs, and choosing one row for each run."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from egi_cli.core.errors import EgiError, quote
from egi_cli.study import columns
from egi_cli.study.columns import Result
from egi_cli.study.names import group_of, natural_order
from egi_cli.study.summary import inference
from egi_cli.study.summary.runs import Observation, number_in, text_in

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Group:
    """Runs that differ only by chance, and the rows of the baselines that they are tested on."""

    label: str
    runs: list[Observation]
    baselines: dict[str, list[Observation]] = field(default_factory=dict)
    condition: Mapping[str, Any] = field(default_factory=dict)  # its value in each `by` column
    stratum: tuple[str, ...] = ()  # only groups of one stratum are contrasted
    step: float | None = None

    def select(self, choose: Callable[[list[Observation]], list[Observation]]) -> "Group":
        """The group with what `choose` makes of each run's rows, and of each baseline's."""

        def chosen(members: list[Observation]) -> list[Observation]:
            runs = bucket(members, lambda member: member.run).values()
            return [kept for run in runs for kept in (choose(run) if run[0].run else run)]

        baselines = {kind: chosen(members) for kind, members in self.baselines.items()}
        return replace(self, runs=chosen(self.runs), baselines=baselines)

    def by_step(self) -> list["Group"]:
        """The group at each of its steps. A baseline without a step stands at all of them."""
        runs = bucket(self.runs, lambda member: member.step)
        others = {k: bucket(rows, lambda member: member.step) for k, rows in self.baselines.items()}
        return [
            replace(
                self,
                runs=runs[step],
                baselines={k: at.get(step) or at.get(None, []) for k, at in others.items()},
                step=step,
            )
            for step in sorted(step for step in runs if step is not None)
        ]


def bucket(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items under their keys, both in order of appearance."""
    buckets = defaultdict(list)
    for item in items:
        buckets[key(item)].append(item)
    return dict(buckets)


def gather(
    observations: Sequence[Observation], pattern: str | None, by: Sequence[str], over: str | None
) -> list[Group]:
    """Group by the columns `by`, by what `pattern` finds in names, or else by the names' family."""
    varied = [c for c in columns.STRATA if len({text_in(o.row, c) for o in observations}) > 1]
    strata = [column for column in varied if column not in (*by, over)]

    def named_group(member: Observation) -> str:
        if pattern is not None:
            return group_of(pattern, member.name)
        return text_in(member.row, columns.GROUP) or member.family

    def place(member: Observation) -> tuple[tuple[str, ...], tuple[str, ...]]:
        condition = [named_group(member) if c == columns.GROUP else _level(member, c) for c in by]
        named = not by or (pattern is not None and columns.GROUP not in by)
        stratum = [named_group(member)] if named else []
        return tuple(condition), (*stratum, *(text_in(member.row, column) for column in strata))

    groups = []
    for (levels, stratum), members in bucket(observations, place).items():
        cells = list(zip(by, levels, strict=True))
        parts = [level if c == columns.GROUP else f"{c}={level}" for c, level in cells]
        condition = {c: level if c == columns.GROUP else members[0].row[c] for c, level in cells}
        kinds = bucket(members, lambda member: member.baseline or "")
        label = " ".join(filter(None, [*parts, *stratum]))
        group = Group(label, kinds.pop("", []), kinds, condition, stratum)
        groups += [_without_partial_baselines(group)] if group.runs else _as_runs(group)
    return sorted(groups, key=_order)


def at_last(rows: list[Observation], column: str | None = None) -> list[Observation]:
    """One run's rows at its last step, or at its greatest value in a column."""
    steps = [number_in(member.row, column) if column else member.step for member in rows]
    last = max((step for step in steps if step is not None), default=None)
    return [member for member, step in zip(rows, steps, strict=True) if step == last]


def averaged(rows: list[Observation], steps: set[float | None]) -> list[Observation]:
    """One row with a run's mean of each measure at these steps."""
    kept = [member.row for member in rows if member.step in steps or member.step is None]
    keys = dict.fromkeys(key for row in kept for key in row)
    means = {key: inference.mean(values) for key in keys if (values := values_of(kept, key))}
    return [rows[0]._replace(row=means, step=None)]


def values_of(rows: Iterable[Result], measure: str) -> list[float]:
    """The measure in the rows where it is a finite number."""
    return [float(cell) for row in rows if (cell := number_in(row, measure)) is not None]


def refuse_repeats(group: Group) -> None:
    """Two rows of one run at one step would count as two runs."""
    known = (member for member in group.runs if member.run)
    for first, *others in bucket(known, lambda member: (member.run, member.step)).values():
        if others:
            keys = [key for key, cell in first.row.items() if others[0].row.get(key) != cell]
            differ = ", ".join(keys[:4]) + ", …" * (len(keys) > 4)
            raise EgiError(
                f"{group.label} has two rows for the run {quote(first.run)}"
                + (
                    f", which differ in {differ}; tell them apart with --by or --over,"
                    f" or name the runs in a column {columns.RUN}"
                    if keys
                    else "; give each row once"
                )
            )


def _level(member: Observation, column: str) -> str:
    if level := text_in(member.row, column):
        return level
    raise EgiError(f"the row {quote(member.name)} has nothing under {quote(column)}")


def _order(group: Group) -> tuple[Any, ...]:
    numbers = [number_in(group.condition, column) for column in group.condition]
    levels = [
        (1, natural_order(str(level))) if number is None else (0, number)
        for level, number in zip(group.condition.values(), numbers, strict=True)
    ]
    stratum = [natural_order(part) for part in group.stratum] if levels else []
    return stratum, levels, natural_order(group.label)


def _without_partial_baselines(group: Group) -> Group:
    """`analyze` draws no baselines for a tiny language, and the others' do not stand for it."""
    drawn = {o.row.get(columns.INPUT) for rows in group.baselines.values() for o in rows} - {None}
    lacking = [o.name for o in group.runs if o.row.get(columns.INPUT) not in {None, *drawn}]
    if not (lacking and drawn):
        return group
    log.warning("the group %s is not tested, since %s has no baselines", group.label, lacking[0])
    return replace(group, baselines={})


def _as_runs(group: Group) -> list[Group]:
    """Baselines that have no runs to be compared with are groups of their own."""

    def label(kind: str) -> str:
        if group.condition and len(group.baselines) == 1:
            return group.label
        return kind if group.label == "all" else f"{group.label} {kind}"

    return [
        replace(group, label=label(kind), runs=members, baselines={})
        for kind, members in group.baselines.items()
    ]
