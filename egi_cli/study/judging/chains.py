"""What messages cost under a Markov chain that is told how long each is.

Such a chain is finite-state. But written as a grammar it needs its rules again for each position,
or else pays for lengths that never occur. A grammar with phrases avoids both, by pairing symbols
up, and so can beat every finite-state grammar on a language that has no phrases.
"""

import math

import numpy as np
from scipy.special import gammaln, xlogy

from egi_cli.core.arrays import Floats, Indices, offsets_of, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.threads import one_blas_thread
from egi_cli.measures.independence import entropy

_STATES = (1, 2, 4, 8, 16, 32)
_STEPS = 80
_PRIOR = 2.0  # counts, spread evenly over a distribution's outcomes


def chain_bits(corpus: Corpus, seed: int = 0) -> float:
    """The bits of the lengths, and of the symbols under the best plain or hidden chain found.

    Parameters are paid for by integrating over them. For hidden states that is approximated from
    the expected counts, as Cheeseman and Stutz do.
    """
    rng, columns = np.random.default_rng(seed), _columns(corpus)
    with one_blas_thread():
        hidden = [_hidden_nats(columns, len(corpus.symbols), states, rng) for states in _STATES]
    lengths = len(corpus) * entropy(np.bincount(corpus.lengths))
    return lengths + min(_plain_nats(corpus), *hidden) / math.log(2)


def _plain_nats(corpus: Corpus) -> float:
    symbols = len(corpus.symbols)
    before = np.roll(corpus.tokens, 1).astype(np.int64)
    before[corpus.offsets[:-1]] = symbols
    pairs = np.unique(before * symbols + corpus.tokens, return_counts=True)[1]
    return _marginal_nats(pairs, np.bincount(before), symbols)


def _hidden_nats(
    columns: list[Indices], symbols: int, states: int, rng: np.random.Generator
) -> float:
    """Baum-Welch from one random start. The last row of `moves` is from the start of a message."""
    moves, emissions = rng.gamma(2, size=(states + 1, states)), rng.gamma(1, size=(states, symbols))
    for _ in range(_STEPS):
        tables = [(t + 1e-9) / (t + 1e-9).sum(axis=1, keepdims=True) for t in (moves, emissions)]
        nats, moves, emissions = _expected_counts(columns, *tables)
    for counts, table in zip((moves, emissions), tables, strict=True):
        nats += _marginal_nats(counts, counts.sum(axis=1), counts.shape[1])
        nats += float(xlogy(counts, table).sum())
    return nats


def _expected_counts(
    columns: list[Indices], moves: Floats, emissions: Floats
) -> tuple[float, Floats, Floats]:
    """The messages' nats, and how often each move and each emission is expected to be used."""
    inner, by_symbol = moves[:-1], np.ascontiguousarray(emissions.T)
    forward: list[Floats] = []
    scaled, nats = [], 0.0
    for column in columns:
        before, emitted = (
            forward[-1][: len(column)] @ inner if forward else moves[-1],
            by_symbol[column],
        )
        joint = before * emitted
        scale = joint.sum(axis=1, keepdims=True)
        forward.append(joint / scale)
        scaled.append(emitted / scale)
        nats -= float(np.log(scale).sum())

    moved, backward = np.zeros_like(moves), np.ones_like(forward[0])
    for place in reversed(range(len(columns))):
        rows = len(columns[place])
        forward[place] *= backward[:rows]  # now the posterior
        if place:
            onward = scaled[place] * backward[:rows]
            moved[:-1] += forward[place - 1][:rows].T @ onward * inner
            backward[:rows] = onward @ inner.T
    moved[-1] = forward[0].sum(axis=0)
    tokens, posterior = np.concatenate(columns), np.concatenate(forward)
    return nats, moved, np.array([totals(tokens, state, len(by_symbol)) for state in posterior.T])


def _marginal_nats(counts: Floats | Indices, sums: Floats | Indices, outcomes: int) -> float:
    """The cost of these counts under Dirichlet priors. `sums` has each distribution's total."""
    each = _PRIOR / outcomes
    cells = gammaln(counts + each) - gammaln(each)
    return float((gammaln(sums + _PRIOR) - gammaln(_PRIOR)).sum() - cells.sum())


def _columns(corpus: Corpus) -> list[Indices]:
    """The symbols at each position, of the messages that reach it, the longest first."""
    starts = corpus.offsets[np.argsort(-corpus.lengths, kind="stable")]
    reaching = len(corpus) - offsets_of(np.bincount(corpus.lengths))[1:-1]
    return [corpus.tokens[starts[:n] + place].astype(np.int64) for place, n in enumerate(reaching)]
