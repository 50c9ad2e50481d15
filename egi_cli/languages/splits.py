"""Parting a language into messages to induce from and messages to test on."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError


class Split(NamedTuple):
    """Two disjoint sets of distinct messages, and the rows where they first stand in the corpus."""

    induction: Corpus
    held_out: Corpus
    rows: tuple[Indices, Indices]


def split(
    corpus: CorpusLike,
    *,
    fraction: float = 0.9,
    cap: int | None = None,
    pool: int | None = None,
    pool_seed: int = 0,
    seed: int = 0,
    eos: Symbol | None = None,
    drop: Symbols = (),
) -> Split:
    """Shuffle the distinct messages, and give `fraction` of them, rounded down, to induction.

    `cap` bounds the induction set, and the held-out set in proportion. `pool` draws that many
    messages from the induction set, with replacement and by their frequency in the corpus, and
    keeps the distinct ones. Pools of any size and `pool_seed` share their held-out set.

    >>> parts = split(Corpus.from_messages([[n] for n in range(100)]), fraction=0.8, cap=20)
    >>> len(parts.induction), len(parts.held_out)
    (20, 5)
    """
    corpus = as_corpus(corpus, eos, drop)
    if not 0 < fraction < 1:
        raise EgiError(f"the fraction for induction must lie between 0 and 1, not at {fraction}")
    if any(size is not None and size < 1 for size in (cap, pool)):
        raise EgiError("a cap or a pool must be of at least one message")
    first, inverse = corpus.distinct_rows()
    if len(first) < 2:
        name = corpus.origin.name if corpus.origin else "the corpus"
        raise EgiError(f"{name}: it takes two distinct messages to split, and it has {len(first)}")
    share = Fraction(str(fraction))  # as floats, 0.29 * 100 is under 29
    size = max(int(share * len(first)), 1)
    induction, held_out = np.split(np.random.default_rng(seed).permutation(len(first)), [size])
    if cap is not None and cap < size:
        induction, held_out = induction[:cap], held_out[: max(int(cap / share) - cap, 1)]
    if pool is not None:
        counts = np.bincount(inverse)[induction]
        rng = np.random.default_rng([seed, pool, pool_seed])
        induction = induction[rng.multinomial(pool, counts / counts.sum()) > 0]
    rows = first[induction], first[held_out]
    return Split(corpus.take(rows[0]), corpus.take(rows[1]), rows)
