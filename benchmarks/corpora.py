"""Generated corpora that resemble emergent languages, and that nothing was tuned to."""

import numpy as np

from egi_cli.core.arrays import offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings

_ATTRIBUTES, _VALUES = 4, 5


def language(
    size: int, symbols: int = 20, length: int = 10, spread: int = 0, seed: int = 0
) -> tuple[Corpus, Meanings]:
    """Messages of `length ± spread` in which a symbol follows from the last and one attribute."""
    rng = np.random.default_rng(seed)
    meanings = rng.integers(_VALUES, size=(size, _ATTRIBUTES))
    # Each context has eight slots for successors, of which the first are the likeliest.
    successors = rng.integers(symbols, size=(_ATTRIBUTES, _VALUES, symbols, 8))
    tokens = np.zeros((size, length + spread), dtype=np.int32)
    for position in range(length + spread):
        attribute = position // 3 % _ATTRIBUTES
        slot = (rng.geometric(0.6, size) - 1) % 8
        context = attribute, meanings[:, attribute], tokens[:, position - 1]
        tokens[:, position] = successors[*context, slot]
    columns = {f"attribute{a}": meanings[:, a].tolist() for a in range(_ATTRIBUTES)}
    return _cut(tokens, symbols, spread, rng), Meanings.from_columns(columns)


def distinct(size: int, **shape: int) -> Corpus:
    """Exactly `size` distinct messages of such a language."""
    return language(2 * size, **shape)[0].distinct().take(np.arange(size))


def with_repeats(corpus: Corpus, size: int) -> Corpus:
    """`size` lines that hold every message, the frequent ones in Zipf's proportions."""
    rng = np.random.default_rng(0)
    repeats = rng.choice(len(corpus), size - len(corpus), p=_zipf(len(corpus)))
    return corpus.take(rng.permutation(np.concatenate([np.arange(len(corpus)), repeats])))


def zipfian(size: int, symbols: int) -> Corpus:
    """Messages of 5 to 15 Zipf-distributed symbols; half of them follow from the one before."""
    rng = np.random.default_rng(0)
    tokens = rng.choice(symbols, (size, 15), p=_zipf(symbols))
    successors = rng.choice(symbols, symbols, p=_zipf(symbols))
    for position in range(1, 15):
        bound = rng.random(size) < 0.5
        tokens[bound, position] = successors[tokens[bound, position - 1]]
    return _cut(tokens, symbols, 5, rng)


def _zipf(ranks: int) -> np.ndarray:
    weights = 1 / np.arange(1, ranks + 1)
    return weights / weights.sum()


def _cut(tokens: np.ndarray, symbols: int, spread: int, rng: np.random.Generator) -> Corpus:
    size, longest = tokens.shape
    lengths = longest - rng.integers(2 * spread + 1, size=size)
    kept = tokens[np.arange(longest) < lengths[:, None]]
    return Corpus.from_arrays(list(map(str, range(symbols))), kept, offsets_of(lengths))
