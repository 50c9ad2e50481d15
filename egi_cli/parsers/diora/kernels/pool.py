"""The pair-and-pool step and its gradient, for the CPU. `pooling.pool_in_torch` is the same step.

With D hidden units, the row of a cell in either table is
    [its share of the gates u, i, o, f1, f2 (5D) | key (D) | c (D) | s (1)]
and a pooled state is [h (D) | c (D) | s (1)]. Span `n` has the pairs `k` of cells
`first[firsts[n, k]]` and `second[seconds[n, k]]`. No infinities occur, so fast math is safe.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Indices
from egi_cli.core.kernels import kernel, subkernel

Array = NDArray[np.float32]

fast_kernel = partial(kernel, fastmath=True)
inlined = partial(subkernel, fastmath=True, forceinline=True)

# Numba would widen arithmetic with plain Python numbers to float64.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
MIN_NORM = np.float32(1e-8)

# tanh(x) = x P(x²) / Q(x²) to within float32 rounding, for |x| up to where tanh rounds to 1.
_SATURATION = np.float32(9)
_P = 1.0, 1.338398038e-01, 3.498996202e-03, 2.066126468e-05, 1.341982495e-08
_Q = 1.0, 4.671730186e-01, 2.589020685e-02, 3.291038580e-04, 7.804730595e-07
_P0, _P1, _P2, _P3, _P4 = np.float32(_P)
_Q0, _Q1, _Q2, _Q3, _Q4 = np.float32(_Q)


@inlined
def tanh(x: np.float32) -> np.float32:
    """A tanh that the compiler can vectorise, which it cannot do with the C library's."""
    x = min(_SATURATION, max(-_SATURATION, x))
    y = x * x
    above = _P0 + y * (_P1 + y * (_P2 + y * (_P3 + y * _P4)))
    below = _Q0 + y * (_Q1 + y * (_Q2 + y * (_Q3 + y * _Q4)))
    return x * above / below


@inlined
def _dot(a: Array, b: Array) -> np.float32:
    total = ZERO
    for d in range(len(a)):
        total += a[d] * b[d]
    return total


@inlined
def _add(target: Array, factor: np.float32, source: Array) -> None:
    for d in range(len(source)):
        target[d] += factor * source[d]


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
def _compose(a: Array, b: Array, gates: Array, state: Array, squashed: Array) -> None:
    """The tree-LSTM on one pair: fill in the gates, the state [h | c] and tanh(c)."""
    size = len(squashed)
    u, i, o = gates[:size], gates[size:], gates[2 * size :]
    f1, f2 = gates[3 * size :], gates[4 * size :]
    c1, c2, c = a[6 * size :], b[6 * size :], state[size:]
    for d in range(5 * size):
        gates[d] = HALF + HALF * tanh(HALF * (a[d] + b[d]))  # the logistic function
    for d in range(size):
        u[d] = tanh(a[d] + b[d])
    for d in range(size):
        c[d] = f1[d] * c1[d] + f2[d] * c2[d] + i[d] * u[d]
    for d in range(size):
        squashed[d] = tanh(c[d])
        state[d] = o[d] * squashed[d]


@fast_kernel
def pool(
    first: Array, second: Array, firsts: Indices, seconds: Indices
) -> tuple[Array, Array, Array]:
    """Return each span's state, its pairs' scores, and the norms of its h and c before scaling."""
    spans, pairs = firsts.shape
    size = first.shape[1] // 7
    states = np.zeros((spans, 2 * size + 1), np.float32)
    scores, norms = np.empty((spans, pairs), np.float32), np.empty((spans, 2), np.float32)
    gates, state = np.empty(5 * size, np.float32), np.empty(2 * size, np.float32)
    squashed, shares = np.empty(size, np.float32), np.empty(pairs, np.float32)
    for n in range(spans):
        for k in range(pairs):
            a, b = first[firsts[n, k]], second[seconds[n, k]]
            scores[n, k] = _dot(a[5 * size : 6 * size], b[5 * size :]) + a[-1] + b[-1]
        _softmax(scores[n], shares)
        for k in range(pairs):
            _compose(first[firsts[n, k]], second[seconds[n, k]], gates, state, squashed)
            _add(states[n], shares[k], state)
        states[n, -1] = _dot(shares, scores[n])
        for part in range(2):
            vector = states[n, part * size : (part + 1) * size]
            norms[n, part] = norm = max(math.sqrt(_dot(vector, vector)), MIN_NORM)
            for d in range(size):
                vector[d] /= norm
    return states, scores, norms


@inlined
def _compose_backward(
    a: Array, b: Array, gates: Array, squashed: Array, d_state: Array, d_gates: Array, d_c: Array
) -> None:
    """From the gradient of a pair's [h | c], find those of its gates' inputs and of its c."""
    size = len(squashed)
    u, i, o = gates[:size], gates[size:], gates[2 * size :]
    d_u, d_i, d_o = d_gates[:size], d_gates[size:], d_gates[2 * size :]
    d_f1, d_f2 = d_gates[3 * size :], d_gates[4 * size :]
    c1, c2, d_pooled_c = a[6 * size :], b[6 * size :], d_state[size:]
    for d in range(size):
        d_c[d] = d_pooled_c[d] + d_state[d] * o[d] * (ONE - squashed[d] * squashed[d])
        d_o[d] = d_state[d] * squashed[d]
    for d in range(size):
        d_i[d] = d_c[d] * u[d]
        d_f1[d] = d_c[d] * c1[d]
        d_f2[d] = d_c[d] * c2[d]
    for d in range(5 * size):
        d_gates[d] *= gates[d] * (ONE - gates[d])
    for d in range(size):
        d_u[d] = d_c[d] * i[d] * (ONE - u[d] * u[d])


@inlined
def _add_to_cell(
    d_cell: Array,
    other: Array,
    forget: Array,
    d_gates: Array,
    d_c: Array,
    share: np.float32,
    d_score: np.float32,
) -> None:
    """Add one pair's gradient to that of one of its cells."""
    size = len(d_c)
    _add(d_cell, share, d_gates)
    _add(d_cell[5 * size :], d_score, other[5 * size : 6 * size])
    d_own_c = d_cell[6 * size :]
    for d in range(size):
        d_own_c[d] += share * forget[d] * d_c[d]
    d_cell[-1] += d_score


@fast_kernel
def pool_backward(
    first: Array,
    second: Array,
    firsts: Indices,
    seconds: Indices,
    states: Array,
    scores: Array,
    norms: Array,
    d_states: Array,
    d_first: Array,
    d_second: Array,
) -> None:
    """Add the gradient of `pool` to `d_first` and `d_second`. Gates are computed again."""
    spans, pairs = firsts.shape
    size = first.shape[1] // 7
    gates, d_gates = np.empty(5 * size, np.float32), np.zeros(5 * size, np.float32)
    state, d_state = np.empty(2 * size, np.float32), np.empty(2 * size, np.float32)
    squashed, d_c = np.empty(size, np.float32), np.empty(size, np.float32)
    shares = np.empty(pairs, np.float32)
    f1, f2 = gates[3 * size :], gates[4 * size :]
    for n in range(spans):
        for part in range(2):  # scaling to unit length removes the gradient along the vector
            start, end = part * size, (part + 1) * size
            unit, d_unit, d_sum = states[n, start:end], d_states[n, start:end], d_state[start:end]
            along = _dot(unit, d_unit)
            for d in range(size):
                d_sum[d] = (d_unit[d] - along * unit[d]) / norms[n, part]
        _softmax(scores[n], shares)
        for k in range(pairs):
            a, b = first[firsts[n, k]], second[seconds[n, k]]
            _compose(a, b, gates, state, squashed)
            _compose_backward(a, b, gates, squashed, d_state, d_gates, d_c)
            # The softmax's mean term is s alone, since d_state is orthogonal to the pooled h and c.
            through_s = d_states[n, -1] * (ONE + scores[n, k] - states[n, -1])
            d_score = shares[k] * (_dot(state, d_state) + through_s)
            _add_to_cell(d_first[firsts[n, k]], b, f1, d_gates, d_c, shares[k], d_score)
            _add_to_cell(d_second[seconds[n, k]], a, f2, d_gates, d_c, shares[k], d_score)
