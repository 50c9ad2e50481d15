"""Attributes that are quantities: telling them from categories, and cutting them into ranges."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np

from egi_cli.core.arrays import Floats
from egi_cli.core.cells import MISSING
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.core.notation import is_number

Names = str | Collection[str]
"""One attribute, several, or `"all"`."""
ABSENT = ("", MISSING)
"""The values of an attribute that a meaning does not have."""

_FEW_VALUES, _MANY_VALUES = 10, 50
_MOST_BINS = 8

log = logging.getLogger(__name__)


def quantities(
    meanings: Meanings, numeric: Names = (), categorical: Names = ()
) -> dict[str, Floats]:
    """Each row's number, or NaN, for the attributes that are `numeric` or plainly continuous.

    That is: numbers, not all whole, with over 50 values, or with over 10 that seldom repeat.
    """
    marked, categories = _named(meanings, numeric), _named(meanings, categorical)
    if marked > categories and len(marked) == len(meanings.attributes):
        marked -= categories
    elif categories > marked and len(categories) == len(meanings.attributes):
        categories -= marked
    for name in sorted(marked & categories):
        raise EgiError(f"{quote(name)} cannot be both numeric and categorical")
    found = {}
    for name, values, codes in zip(
        meanings.attributes, meanings.values, meanings.codes.T, strict=True
    ):
        used = [values[code] for code in np.unique(codes).tolist() if values[code] not in ABSENT]
        if name in categories or (name not in marked and not _continuous(used, len(codes))):
            continue
        for value in used:
            if math.isnan(number_in(value)):
                raise EgiError(f"{quote(name)} is not numeric: it has the value {quote(value)}")
        found[name] = np.array(list(map(number_in, values)))[codes]
    return found


def all_numbers(meanings: Meanings, categorical: Names = ()) -> dict[str, Floats]:
    """Like `quantities`, for each attribute that has only numbers and is not `categorical`."""
    numeric = {
        name
        for name, values in zip(meanings.attributes, meanings.values, strict=True)
        if all(value in ABSENT or not math.isnan(number_in(value)) for value in values)
    }
    return quantities(meanings, numeric - _named(meanings, categorical), categorical)


def number_in(value: str) -> float:
    """The finite number that a cell spells, or NaN."""
    number = float(value) if is_number(value) else math.nan
    return number if math.isfinite(number) else math.nan


def binned(
    meanings: Meanings,
    numbers: dict[str, Floats],
    bins: int | None = None,
    known: Mapping[str, tuple[float, ...]] | None = None,
) -> tuple[Meanings, dict[str, tuple[float, ...]]]:
    """The meanings with each quantity cut into ranges, and the cuts.

    Where no cuts are `known`, the ranges have about equal counts.
    """
    if bins is not None and bins < 2:
        raise EgiError("it takes at least 2 bins")
    bins = bins or min(_MOST_BINS, max(2, round(len(meanings) ** (1 / 3))))
    cuts = {
        name: (known or {}).get(name) or _cuts(column[~np.isnan(column)], bins)
        for name, column in numbers.items()
    }
    values, codes = list(meanings.values), meanings.codes.copy()
    for name, column in numbers.items():
        attribute, names = meanings.attributes.index(name), range_names(cuts[name])
        values[attribute] = (*names, MISSING)
        ranges = np.searchsorted(cuts[name], column, side="right")
        codes[:, attribute] = np.where(np.isnan(column), len(names), ranges)
    return Meanings(meanings.attributes, tuple(values), codes), cuts


def cut_between(low: float, high: float) -> float:
    """A number above `low` and up to `high`, with few digits."""
    spellings = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in spellings if low < cut <= high), high)


def remark_on_bins(cuts: dict[str, tuple[float, ...]]) -> None:
    if cuts:
        shown = ", ".join(f"{quote(name)} into {len(at) + 1}" for name, at in cuts.items())
        log.info("cut numbers into ranges: %s; see --bins and --categorical", shown)


def range_names(cuts: Sequence[float]) -> list[str]:
    """A range includes its lower end.

    >>> range_names([0.25, 3.0])
    ['..0.25', '0.25..3', '3..']
    """
    ends = ["", *(repr(float(cut)).removesuffix(".0") for cut in cuts), ""]
    return [f"{low}..{high}" for low, high in pairwise(ends)]


def value_order(value: str) -> tuple[bool, float, str]:
    """Sort key: numbers and ranges by size, then everything else by code point."""
    low, dots, _ = value.partition("..")
    number = -math.inf if dots and not low else number_in(low)
    return (True, 0.0, value) if math.isnan(number) else (False, number, value)


def _named(meanings: Meanings, names: Names) -> set[str]:
    chosen = {names} if isinstance(names, str) else set(names)
    for name in sorted(chosen - {"all", *meanings.attributes}):
        known = ", ".join(map(quote, meanings.attributes[:20]))
        raise EgiError(f"the meanings have no attribute {quote(name)}; they have {known}")
    return set(meanings.attributes) if chosen - set(meanings.attributes) else chosen


def _continuous(values: list[str], rows: int) -> bool:
    if len(values) <= max(_FEW_VALUES, min(_MANY_VALUES, rows // 4)):
        return False
    numbers = np.array(list(map(number_in, values)))
    return not np.isnan(numbers).any() and bool((numbers % 1).any())


def _cuts(column: Floats, bins: int) -> tuple[float, ...]:
    distinct, counts = np.unique(column, return_counts=True)
    if len(distinct) <= bins:
        above = np.arange(1, len(distinct))
    else:
        wanted = np.arange(1, bins) * len(column) / bins
        above = np.searchsorted(np.cumsum(counts) - counts / 2, wanted).clip(1, len(distinct) - 1)
    return tuple(cut_between(*distinct[i - 1 : i + 1].tolist()) for i in np.unique(above).tolist())
