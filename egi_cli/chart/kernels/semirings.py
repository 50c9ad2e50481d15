"""The three ways to score a span, and the loops over runs of scores that the chart is made of.

The loops index with unsigned integers: a check for negative indices would stop them vectorising.
"""

import math
from functools import partial

import numpy as np

from egi_cli.core.arrays import Floats
from egi_cli.core.kernels import subkernel

BEST = 0
"""The log probability of the best derivation, in nats."""
INSIDE = 1
"""The summed probability of all derivations."""
LOG_INSIDE = 2
"""The logarithm of that: slower, but it cannot underflow."""

SMALLEST_TRUSTED = 2.0**-900
"""Underflow, which starts at 2 ** -1022, cannot have touched an `INSIDE` total above this."""

_at = np.uint64


@subkernel
def zero(semiring: int) -> float:
    return 0.0 if semiring == INSIDE else -math.inf


@subkernel
def times(semiring: int, a: float, b: float) -> float:
    return a * b if semiring == INSIDE else a + b


@partial(subkernel, forceinline=True)
def plus(semiring: int, a: float, b: float) -> float:
    if semiring == INSIDE:
        return a + b
    high = a if a > b else b
    return high if semiring == BEST else high + log1p_exp_minus(abs(a - b))


@partial(subkernel, forceinline=True, fastmath={"contract"})
def log1p_exp_minus(gap: float) -> float:
    """`log(1 + exp(-gap))` by two series, which vectorise as calls to `exp` and `log` do not.

    >>> max(abs(log1p_exp_minus(g / 9) - math.log1p(math.exp(-g / 9))) for g in range(999)) < 2e-13
    True
    """
    x = (gap if gap < 40 else 40.0) / -64  # the gap between two zeros is not a number
    power = 1.0
    for k in range(7, 0, -1):
        power = 1 + power * (x * (1 / k))
    for _ in range(6):
        power *= power
    z = power / (2 + power)  # log(1 + power) = 2 atanh(z)
    series = 0.0
    for k in range(23, 0, -2):
        series = 1 / k + series * (z * z)
    return 2 * z * series


@subkernel
def clear(semiring: int, scores: Floats, first: int, last: int) -> None:
    nothing = zero(semiring)
    for i in range(last - first):
        scores[_at(first + i)] = nothing


@subkernel
def add_products(semiring: int, scores: Floats, to: int, a: int, b: int, count: int) -> None:
    """Add the products of the runs at `a` and `b` to the run at `to`."""
    # Naming the semiring in each branch lets the compiler specialise its loop.
    if semiring == BEST:
        _add_products(BEST, scores, to, a, b, count)
    elif semiring == INSIDE:
        _add_products(INSIDE, scores, to, a, b, count)
    else:
        _add_products(LOG_INSIDE, scores, to, a, b, count)


@partial(subkernel, forceinline=True)
def _add_products(semiring: int, scores: Floats, to: int, a: int, b: int, count: int) -> None:
    for i in range(count):
        product = times(semiring, scores[_at(a + i)], scores[_at(b + i)])
        scores[_at(to + i)] = plus(semiring, scores[_at(to + i)], product)


@subkernel
def add_scaled(semiring: int, scores: Floats, to: int, a: int, weight: float, count: int) -> None:
    """Add the run at `a`, times a weight, to the run at `to`."""
    if semiring == BEST:
        _add_scaled(BEST, scores, to, a, weight, count)
    elif semiring == INSIDE:
        _add_scaled(INSIDE, scores, to, a, weight, count)
    else:
        _add_scaled(LOG_INSIDE, scores, to, a, weight, count)


@partial(subkernel, forceinline=True)
def _add_scaled(semiring: int, scores: Floats, to: int, a: int, weight: float, count: int) -> None:
    for i in range(count):
        product = times(semiring, scores[_at(a + i)], weight)
        scores[_at(to + i)] = plus(semiring, scores[_at(to + i)], product)


@partial(subkernel, fastmath={"reassoc"})
def expectation(semiring: int, scores: Floats, a: int, b: int, weight: float, count: int) -> float:
    """The weighted dot product of two runs, as a plain number."""
    total = 0.0
    if semiring == INSIDE:
        for i in range(count):
            total += scores[_at(a + i)] * scores[_at(b + i)]
        return total * weight
    for i in range(count):
        total += math.exp(scores[a + i] + scores[b + i] + weight)
    return total
