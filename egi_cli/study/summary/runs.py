"""What each row of results is a measurement of: which run, at which step, or which baseline."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from egi_cli.core.errors import EgiError, quote
from egi_cli.study import columns
from egi_cli.study.columns import Result
from egi_cli.study.names import find

BASELINE_NAMES = r"(?<![A-Za-z])(rand(om)?|shuf(fled)?|positional|markov|structured)(?![A-Za-z])"
_SEPARATORS = "-_/.: "
_SEED = re.compile(r"(?<![A-Za-z])(seed|run|s)[-_= ]?\d+(?![A-Za-z\d])")
_EPOCH = re.compile(r"(?<![A-Za-z])epoch[-_= ]?(\d+)", re.IGNORECASE)
_NUMBER = re.compile(rf"[{_SEPARATORS}]?(?:[A-Za-z]+[-_= ]?)?(\d+(?:\.\d+)?)")  # with its word
_TOOLKIT_MEASURE, _TOOLKIT_LANGUAGE = "log2prior", "emergent"


class Observation(NamedTuple):
    """A row, and its place in the sweep."""

    row: Result
    name: str
    family: str  # the name less its step, baseline and seed
    run: str  # shared by the rows of one run and by its own baselines; empty if nothing says
    step: float | None
    baseline: str | None


def number_in(row: Result, column: str | None) -> Any:
    """The cell if it is a finite number, or else None."""
    cell = row.get(column) if column else None
    return cell if isinstance(cell, float | int | Real) and math.isfinite(cell) else None


def text_in(row: Result, column: str) -> str:
    """The cell as a label, which is empty if the cell is. 8 and 8.0 are one label."""
    cell = row.get(column)
    if isinstance(cell, float):
        return f"{cell:.12g}" if math.isfinite(cell) else ""
    return "" if cell is None else str(cell)


def name_of(row: Result) -> str:
    return text_in(row, columns.INPUT) or text_in(row, columns.NAME) or text_in(row, columns.RUN)


def epoch_in_name(row: Result) -> int | None:
    """The 5 of a name such as `run-0/epoch_5`."""
    found = _EPOCH.findall(name_of(row))
    return int(found[-1]) if found else None


def observe(
    rows: Sequence[Result], axis: str | None, baseline: str | None, strict: bool
) -> list[Observation]:
    """Place each row. `axis` is the column of steps, and `baseline` a pattern for their names.

    A run is known by the column `run` or `seed`, or else by its name less the step. If `strict`,
    rows at several steps are refused when none of those tells which belong together.
    """
    names = list(map(name_of, rows))
    steps = [number_in(row, axis) for row in rows]
    kinds = [_baseline_of(row, name, baseline) for row, name in zip(rows, names, strict=True)]
    if baseline and not any(find(baseline, text) for text in {*names, *kinds} if text):
        raise EgiError(
            f"the baseline pattern {quote(baseline)} matches no row;"
            f" the names are such as {quote(names[0])}"
        )
    # `score` gives as the run the path less its split and epoch.
    runs = [text_in(row, columns.RUN) for row in rows]
    paths = [r if r and n.startswith(f"{r}/") else n for r, n in zip(runs, names, strict=True)]
    stepless = _without_steps(paths, steps) if strict else paths
    linked = stepless != paths or len(set(paths)) < len(rows) or len(set(steps) - {None}) < 2

    observations = []
    for row, run, own, step, kind in zip(rows, runs, stepless, steps, kinds, strict=True):
        if kind and not row.get(columns.INPUT):
            own, run = (_without(rf"{re.escape(kind)}([-_]?\d+\b)?", text) for text in (own, run))
        seed, named_seed = text_in(row, columns.SEED), _SEED.search(own)
        if run or seed:
            run = run or f"seed {seed}"
        elif strict and not linked and step is not None:
            if not named_seed:
                raise EgiError(
                    f"cannot tell which rows are one run, as their {axis} differs;"
                    f" add a column {columns.RUN} or {columns.SEED}"
                )
            run = named_seed[0]
        elif named_seed or step is not None or row.get(columns.INPUT) or not strict:
            run = own or "all"
        family = _without(_SEED.pattern, own) or "all"
        observations.append(Observation(row, name_of(row), family, run, step, kind))
    return observations


def _baseline_of(row: Result, name: str, pattern: str | None) -> str | None:
    """Rows of `analyze` and of the paper's toolkit say what they are. Others do so by name."""
    if row.get(columns.INPUT) is not None:
        return text_in(row, columns.BASELINE) or None
    if _TOOLKIT_MEASURE in row and text_in(row, columns.TYPE) not in ("", _TOOLKIT_LANGUAGE):
        return text_in(row, columns.TYPE)
    found = find(BASELINE_NAMES if pattern is None else pattern, name)
    return (found and found[0]) or None


def _without_steps(names: list[str], steps: Sequence[float | None]) -> list[str]:
    """The names less the number that gives the step, if it has the same place in all of them.

    >>> _without_steps(["V8-e8-s1", "V8-e1-s1", "V8-rand"], [8, 1, None])
    ['V8-s1', 'V8-s1', 'V8-rand']
    """
    timed = {
        row: list(_NUMBER.finditer(names[row])) for row, s in enumerate(steps) if s is not None
    }
    if len({steps[row] for row in timed}) > 1:
        fewest = min(map(len, timed.values()))
        for place in (*range(-1, -fewest - 1, -1), *range(fewest)):
            if all(float(numbers[place][1]) == steps[row] for row, numbers in timed.items()):
                spans = {row: numbers[place].span() for row, numbers in timed.items()}
                cut = {row: names[row][:a] + names[row][b:] for row, (a, b) in spans.items()}
                return [cut.get(row, name).strip(_SEPARATORS) for row, name in enumerate(names)]
    return names


def _without(pattern: str, name: str) -> str:
    """
    >>> _without(_SEED.pattern, "ccl/V6L3s0"), _without("rand", "V6L3_rand/ccl")
    ('ccl/V6L3', 'V6L3/ccl')
    """
    return re.sub(f"[{_SEPARATORS}]*({pattern})", "", name).strip(_SEPARATORS)
