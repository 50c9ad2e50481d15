"""The frozen symbol embeddings that DIORA starts from."""

import logging
from importlib.util import find_spec

import numpy as np

from egi_cli.core.arrays import Floats, Indices, Mask, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.progress import Progress
from egi_cli.core.vectors import Vectors
from egi_cli.parsers.diora.kernels.glove import glove_pass
from egi_cli.parsers.diora.settings import DioraSettings

log = logging.getLogger(__name__)

_WINDOW = 15
_GLOVE_PASSES = 15


def learn_vectors(
    corpus: Corpus, settings: DioraSettings, rng: np.random.Generator, progress: Progress
) -> Vectors:
    """Embed the symbols that occur at least `min_count` times, or all of them if none does."""
    frequent = np.bincount(corpus.tokens) >= settings.min_count
    if not frequent.any():
        log.info("no symbol occurs %d times, so all are embedded", settings.min_count)
        frequent[:] = True
    symbols = tuple(s for s, kept in zip(corpus.symbols, frequent, strict=True) if kept)
    if settings.embeddings == "word2vec":
        values = _word2vec(corpus, symbols, settings.dimensions, rng)
    else:
        values = _glove(corpus, frequent, settings.dimensions, rng, progress)
    return Vectors(symbols, values.astype(np.float32))


def cooccurrences(corpus: Corpus, kept: Mask) -> tuple[Indices, Indices, Floats]:
    """The non-zero cells of GloVe's matrix, where two symbols at distance d count 1/d each way.

    Other symbols are first taken out of the messages, and the kept ones numbered from 0.
    """
    size = int(kept.sum())
    present = kept[corpus.tokens]
    tokens = (np.cumsum(kept) - 1)[corpus.tokens[present]]
    messages = row_numbers(corpus.offsets)[present]
    cells, counts = [], []
    for distance in range(1, _WINDOW + 1):
        together = messages[:-distance] == messages[distance:]
        pairs = (tokens[:-distance] * size + tokens[distance:])[together]
        found, times = np.unique(pairs, return_counts=True)
        cells += [found, found % size * size + found // size]
        counts += [times / distance] * 2
    distinct, which = np.unique(np.concatenate(cells), return_inverse=True)
    sums = np.bincount(which, np.concatenate(counts)).astype(np.float64)
    return distinct // size, distinct % size, sums


def _glove(
    corpus: Corpus, kept: Mask, dimensions: int, rng: np.random.Generator, progress: Progress
) -> Floats:
    size = int(kept.sum())
    words, contexts, counts = cooccurrences(corpus, kept)
    order = rng.permutation(len(counts))
    cells = words[order], size + contexts[order], counts[order]
    weights = rng.uniform(-0.5, 0.5, (2 * size, dimensions + 1)) / dimensions
    squares = np.ones_like(weights)
    for done in range(_GLOVE_PASSES):
        progress("Training GloVe", done, _GLOVE_PASSES)
        glove_pass(*cells, weights, squares)
    return weights[:size, :-1] + weights[size:, :-1]


def _word2vec(
    corpus: Corpus, symbols: tuple[str, ...], dimensions: int, rng: np.random.Generator
) -> Floats:
    if find_spec("gensim") is None:
        raise EgiError("word2vec needs gensim; run `pip install gensim`, or use GloVe, the default")
    from gensim.models import Word2Vec

    model = Word2Vec(
        list(corpus),
        vector_size=dimensions,
        sg=1,
        min_count=1,
        sample=0,  # in a small alphabet every symbol is frequent, and nearly all would be skipped
        workers=1,  # more would make the result vary
        seed=int(rng.integers(2**31)),
    )
    return model.wv[symbols]
