"""Student's and Welch's t-tests with their 95% intervals, and Holm's correction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95
_ROUNDING = 1e-12  # values this close, for their size, differ only by rounding


class Difference(NamedTuple):
    """A difference of means, its interval and its two-sided test. Those need runs that vary."""

    difference: float
    low: float | None = None
    high: float | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None


def mean(values: Sequence[float]) -> float:
    """The mean, which for equal values is exactly that value."""
    return values[0] + math.fsum(value - values[0] for value in values) / len(values)


def sd(values: Sequence[float]) -> float | None:
    """The sample standard deviation, which takes two values."""
    centre = mean(values)
    spread = math.hypot(*(value - centre for value in values))
    return spread / math.sqrt(len(values) - 1) if len(values) > 1 else None


def one_sample(values: Sequence[float], exact: float = 0.0) -> Difference:
    """The mean of `values` less a figure that is taken to be exact."""
    return _test(mean(values) - exact, _error(values), len(values) - 1, values)


def paired(first: Sequence[float], second: Sequence[float]) -> Difference:
    """The mean of `first[i] - second[i]`."""
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    return _test(mean(gaps), _error(gaps), len(gaps) - 1, [*first, *second])


def welch(first: Sequence[float], second: Sequence[float]) -> Difference:
    """The difference between the means of independent samples, whose variances may differ."""
    gap, errors = mean(first) - mean(second), (_error(first), _error(second))
    if min(len(first), len(second)) < 2 or not (error := math.hypot(*errors)):
        return Difference(gap)
    shares = (
        (errors[0] / error) ** 4 / (len(first) - 1),
        (errors[1] / error) ** 4 / (len(second) - 1),
    )
    return _test(gap, error, 1 / sum(shares), [*first, *second])


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Each p, raised so that the chance of any false finding among them all is at most that.

    >>> holm([0.25, None, 0.125, 0.75])
    [0.5, None, 0.375, 0.75]
    """
    ranked = sorted((p, place) for place, p in enumerate(ps) if p is not None)
    corrected: list[float | None] = [None] * len(ps)
    highest = 0.0
    for rank, (p, place) in enumerate(ranked):
        corrected[place] = highest = max(highest, min(1.0, (len(ranked) - rank) * p))
    return corrected


def _error(values: Sequence[float]) -> float:
    return (sd(values) or 0.0) / math.sqrt(len(values))


def _test(gap: float, error: float, df: float, values: Sequence[float]) -> Difference:
    if error <= _ROUNDING * max(map(abs, values)):
        return Difference(gap)
    t, margin = gap / error, error * float(stdtrit(df, (1 + CONFIDENCE) / 2))
    return Difference(gap, gap - margin, gap + margin, t, df, float(2 * stdtr(df, -abs(t))))
