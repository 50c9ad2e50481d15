"""Joining symbols into words, with the inventory that describes the messages most briefly."""

import heapq
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.progress import Progress, silent
from egi_cli.formats.inventory import Inventory, Word, join_word, split_word
from egi_cli.languages.segmentation.decoding import recut
from egi_cli.languages.segmentation.moves import descend
from egi_cli.languages.segmentation.proposals import branching_entropy, byte_pair_encoding
from egi_cli.languages.segmentation.stream import EDGE, Spelling, Stream, spelling_bits

METHODS = {"entropy": branching_entropy, "bpe": byte_pair_encoding}
_SAMPLE_SYMBOLS = 250_000
_FINALISTS = 3
_HOPELESS = 1.05  # times the bits of the best proposal


class Segmentation(NamedTuple):
    corpus: Corpus
    """The messages, row for row. A word is its symbols joined by `_`."""
    inventory: Inventory
    words: dict[str, int]
    """How often each word occurs in `corpus`, commonest first."""
    inventory_bits: float
    """The cost of spelling the words of several symbols, which a grammar over words also owes."""
    bits: float
    """The description length of the distinct messages, with the words' spellings."""
    unsegmented_bits: float


def segment(
    corpus: CorpusLike,
    *,
    method: str = "entropy",
    inventory: Inventory | None = None,
    eos: Symbol | None = None,
    drop: Symbols = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Segmentation:
    """Cut messages into words: those of `inventory`, or else those that `method` finds in them.

    Words are learnt from the distinct messages, or from a sample of them if they are many.
    """
    if method not in METHODS:
        raise EgiError(f"the method must be one of {', '.join(METHODS)}")
    corpus = as_corpus(corpus, eos, drop)
    first, copies = corpus.distinct_rows()
    distinct = corpus.take(first)
    inventory = inventory or _learn(_sample(distinct, seed), method, progress)

    known = dict.fromkeys(chain([()], chain.from_iterable(inventory.pairs)))
    symbols = list(dict.fromkeys(chain(distinct.symbols, *known)))
    letters = _letters(distinct, len(symbols))
    stream = _apply(inventory, list(known), symbols, letters)

    names = [join_word(word) for word in _spelt(stream.words, symbols)]
    is_edge = stream.tokens == EDGE
    offsets = np.flatnonzero(is_edge) - np.arange(len(distinct) + 1)
    joined = Corpus.from_arrays(names, stream.tokens[~is_edge], offsets).take(copies)
    counts = np.bincount(joined.tokens)
    words = {joined.symbols[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}
    spelling = spelling_bits(stream.lengths[stream.lengths > 1], len(symbols)).sum()
    result = Corpus(joined.symbols, joined.tokens, joined.offsets, corpus.origin)
    return Segmentation(result, inventory, words, float(spelling), stream.bits, letters.bits)


def unsegment(corpus: CorpusLike) -> Corpus:
    """Take the words of `segment` apart again."""
    corpus = as_corpus(corpus)
    return corpus.spelt_out([split_word(word) or [word] for word in corpus.symbols])


def _sample(corpus: Corpus, seed: int) -> Corpus:
    rows = np.random.default_rng(seed).permutation(len(corpus))
    enough = np.searchsorted(np.cumsum(corpus.lengths[rows]), _SAMPLE_SYMBOLS) + 1
    return corpus.take(np.sort(rows[:enough]))


def _letters(corpus: Corpus, alphabet: int) -> Stream:
    text = np.insert(corpus.tokens.astype(np.int64) + 1, corpus.offsets, EDGE)
    return Stream.of_letters(text, alphabet)


def _learn(corpus: Corpus, method: str, progress: Progress) -> Inventory:
    """Polish the few best proposals, of which leaving the symbols alone is always one."""
    letters = _letters(corpus, len(corpus.symbols))
    progress("Finding words", 0, _FINALISTS + 1)
    proposals = chain([letters], METHODS[method](letters))
    best = letters
    finalists = heapq.nsmallest(_FINALISTS, proposals, key=_bits)
    for done, stream in enumerate(finalists, 1):
        if stream.bits > _HOPELESS * finalists[0].bits:
            break
        progress("Finding words", done, _FINALISTS + 1)
        best = min(best, _polish(stream), key=_bits)
    words = _spelt(best.words, corpus.symbols)
    return Inventory({(words[a], words[b]): count for a, b, count in _table(best).tolist()})


def _polish(stream: Stream) -> Stream:
    """Change the inventory and cut the messages afresh, in turn, while that pays."""
    while True:
        stream = descend(stream)
        fresh = recut(stream, stream.words, _table(stream))
        if fresh.bits > stream.bits - max(1, stream.bits / 2000):
            return min(stream, fresh, key=_bits)
        stream = fresh


def _apply(inventory: Inventory, words: list[Word], symbols: list[str], letters: Stream) -> Stream:
    letter = {symbol: chr(number) for number, symbol in enumerate(symbols, 1)}
    index = {word: number for number, word in enumerate(words)}
    spellings = ["".join(letter[symbol] for symbol in word) or chr(EDGE) for word in words]
    table = [(index[a], index[b], count) for (a, b), count in inventory.pairs.items()]
    return recut(letters, spellings, np.array(table))


def _spelt(words: Sequence[Spelling], symbols: Sequence[str]) -> list[Word]:
    return [
        tuple(symbols[letter - 1] for letter in map(ord, word) if letter != EDGE) for word in words
    ]


def _table(stream: Stream) -> Indices:
    return np.column_stack(stream.pairs[:3])


def _bits(stream: Stream) -> float:
    return stream.bits
