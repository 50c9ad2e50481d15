"""The pair-and-pool step and its gradient, for the CPU. `pooling.Table` has the same in torch.

Span `n` has the pairs `k` of cells `first[firsts[n, k]]` and `second[seconds[n, k]]`. Cells and
states are records, whose types tell the compiler the hidden size: it then unrolls the loops, at
the price of compiling once for each size. No infinities occur, so fast math is safe.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Indices
from egi_cli.core.kernels import kernel, subkernel

Array = NDArray[np.float32]
Records = NDArray[np.void]
Record = Any

CELL = ("u", "i", "o", "f1", "f2", "key", "c")  # vectors, each record ending in the score `s`
STATE = ("h", "c")


def as_records(rows: Array, vectors: tuple[str, ...]) -> Records:
    """View the rows of a matrix as `CELL` or `STATE` records."""
    return rows.view(_record_type(vectors, (rows.shape[1] - 1) // len(vectors))).ravel()


@cache
def _record_type(vectors: tuple[str, ...], size: int) -> np.dtype[np.void]:
    return np.dtype([*((name, "f4", (size,)) for name in vectors), ("s", "f4")])


fast_kernel = partial(kernel, fastmath=True)
inlined = partial(subkernel, fastmath=True, forceinline=True)

# Numba would widen arithmetic with plain Python numbers to float64.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
MIN_NORM = np.float32(1e-8)

# tanh(x) = x P(x²) / Q(x²) to within float32 rounding, for |x| up to where tanh rounds to 1.
_SATURATION = np.float32(9)
_P = 1.0, 1.338398038e-01, 3.498996202e-03, 2.066126468e-05, 1.341982495e-08
_Q = 1.0, 4.671730186e-01, 2.589020685e-02, 3.291038580e-04, 7.804730595e-07
_P0, _P1, _P2, _P3, _P4 = map(np.float32, _P)
_Q0, _Q1, _Q2, _Q3, _Q4 = map(np.float32, _Q)


@inlined
def tanh(x: np.float32) -> np.float32:
    """A tanh that the compiler can vectorise, which it cannot do with the C library's."""
    x = min(_SATURATION, max(-_SATURATION, x))
    y = x * x
    above = _P0 + y * (_P1 + y * (_P2 + y * (_P3 + y * _P4)))
    below = _Q0 + y * (_Q1 + y * (_Q2 + y * (_Q3 + y * _Q4)))
    return x * above / below


@inlined
def _sigmoid(x: np.float32) -> np.float32:
    return HALF + HALF * tanh(HALF * x)


@inlined
def _dot(a: Array, b: Array) -> np.float32:
    total = ZERO
    for d in range(len(a)):
        total += a[d] * b[d]
    return total


@inlined
def _softmax(scores: Array, shares: Array) -> None:
    top, total = scores[0], ZERO
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        shares[k] = math.exp(scores[k] - top)
        total += shares[k]
    for k in range(len(scores)):
        shares[k] /= total


@inlined
def _compose(a: Record, b: Record, d: int) -> tuple[np.float32, ...]:
    """Unit `d` of the tree-LSTM on one pair: its gates, its c and tanh(c)."""
    u, i, o = tanh(a.u[d] + b.u[d]), _sigmoid(a.i[d] + b.i[d]), _sigmoid(a.o[d] + b.o[d])
    f1, f2 = _sigmoid(a.f1[d] + b.f1[d]), _sigmoid(a.f2[d] + b.f2[d])
    c = f1 * a.c[d] + f2 * b.c[d] + i * u
    return u, i, o, f1, f2, c, tanh(c)


@inlined
def _normalise(vector: Array) -> np.float32:
    """Scale a vector to unit length, and return the factor."""
    factor = ONE / max(np.float32(math.sqrt(_dot(vector, vector))), MIN_NORM)
    for d in range(len(vector)):
        vector[d] *= factor
    return factor


@inlined
def _normalise_backward(unit: Array, factor: np.float32, gradient: Array) -> None:
    """Turn the gradient of a unit vector into that of the vector before scaling."""
    along = _dot(unit, gradient)
    for d in range(len(unit)):
        gradient[d] = factor * (gradient[d] - along * unit[d])


@fast_kernel
def pool(
    first: Records,
    second: Records,
    firsts: Indices,
    seconds: Indices,
    states: Records,
    scores: Array,
    factors: Array,
) -> None:
    """Fill in the spans' `states` (zero so far), the pairs' `scores`, and what scaled h and c."""
    spans, pairs = firsts.shape
    shares = np.empty(pairs, np.float32)
    for n in range(spans):
        state: Record = states[n]
        for k in range(pairs):
            a, b = first[firsts[n, k]], second[seconds[n, k]]
            scores[n, k] = _dot(a.key, b.key) + a.s + b.s
        _softmax(scores[n], shares)
        for k in range(pairs):
            a, b, share = first[firsts[n, k]], second[seconds[n, k]], shares[k]
            for d in range(len(state.h)):
                _, _, o, _, _, c, squashed = _compose(a, b, d)
                state.h[d] += share * o * squashed
                state.c[d] += share * c
            state.s += share * scores[n, k]
        factors[n, 0], factors[n, 1] = _normalise(state.h), _normalise(state.c)


@inlined
def _add_gates(cell: Record, d: int, gates: tuple[np.float32, ...]) -> None:
    cell.u[d] += gates[0]
    cell.i[d] += gates[1]
    cell.o[d] += gates[2]
    cell.f1[d] += gates[3]
    cell.f2[d] += gates[4]


@inlined
def _compose_backward(
    a: Record, b: Record, share: np.float32, d_state: Record, d_a: Record, d_b: Record
) -> np.float32:
    """Pass the gradient of the pooled h and c to one pair's cells; return that of its share."""
    d_share = ZERO
    for d in range(len(a.c)):
        u, i, o, f1, f2, c, squashed = _compose(a, b, d)
        d_share += d_state.h[d] * o * squashed + d_state.c[d] * c
        d_h = share * d_state.h[d]
        d_c = share * d_state.c[d] + d_h * o * (ONE - squashed * squashed)
        d_gates = (
            d_c * i * (ONE - u * u),
            d_c * u * i * (ONE - i),
            d_h * squashed * o * (ONE - o),
            d_c * a.c[d] * f1 * (ONE - f1),
            d_c * b.c[d] * f2 * (ONE - f2),
        )
        _add_gates(d_a, d, d_gates)
        _add_gates(d_b, d, d_gates)
        d_a.c[d] += d_c * f1
        d_b.c[d] += d_c * f2
    return d_share


@fast_kernel
def pool_backward(
    first: Records,
    second: Records,
    firsts: Indices,
    seconds: Indices,
    states: Records,
    scores: Array,
    factors: Array,
    d_states: Records,
    d_first: Records,
    d_second: Records,
) -> None:
    """Add the gradient of `pool` to `d_first` and `d_second`, using up `d_states`."""
    spans, pairs = firsts.shape
    shares = np.empty(pairs, np.float32)
    for n in range(spans):
        state: Record = states[n]
        d_state: Record = d_states[n]
        _normalise_backward(state.h, factors[n, 0], d_state.h)
        _normalise_backward(state.c, factors[n, 1], d_state.c)
        _softmax(scores[n], shares)
        for k in range(pairs):
            a, b = first[firsts[n, k]], second[seconds[n, k]]
            d_a, d_b = d_first[firsts[n, k]], d_second[seconds[n, k]]
            d_share = _compose_backward(a, b, shares[k], d_state, d_a, d_b)
            # The softmax subtracts the mean d_share. Only s adds to that, for the gradients of
            # the pooled h and c are now orthogonal to them.
            d_score = shares[k] * (d_share + d_state.s * (ONE + scores[n, k] - state.s))
            for d in range(len(a.key)):
                d_a.key[d] += d_score * b.key[d]
                d_b.key[d] += d_score * a.key[d]
            d_a.s += d_score
            d_b.s += d_score
