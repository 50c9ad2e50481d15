"""The cost of messages under independent symbols, and the padding that passes for dependence."""

import numpy as np

from egi_cli.core.arrays import Indices, Mask, row_numbers
from egi_cli.core.corpus import EMPTY, Corpus
from egi_cli.core.description_length import gdl_of_counts

_ALONE = 0.9  # of the messages that end in any such symbol; else they are the values of a last slot
_PADDED = 0.25  # uses of a symbol for each message
_COUNTING = 0.5  # a run whose length rises like this with the rest, as in aⁿbⁿ, says something


def without_padding(corpus: Corpus) -> Corpus:
    """The same rows without padding and an end mark, and without their like at the start.

    Padding is a symbol that is only ever followed by itself. An end mark is one that, padding
    aside, nothing ever follows. Such a symbol stays if messages differ by it alone, unless it evens
    their lengths out. A message of nothing else becomes `<empty>`.

    >>> list(without_padding(Corpus.from_messages(["a b . 0", "b . 0 0", "b a a ."])))
    [('a', 'b'), ('b',), ('b', 'a', 'a')]
    """
    for at_end in (True, False):
        for repeats in (True, False):
            corpus = corpus.keep_tokens(~_padding(corpus, at_end, repeats))
    return corpus.fill_empty()


def padding_of(corpus: Corpus) -> list[str]:
    """The symbols that only pad or mark an edge.

    A rare symbol may be at an edge by chance, so it must also fill messages up to one length.
    """
    kept, tokens = set(without_padding(corpus).symbols), corpus.tokens
    likely = np.bincount(tokens) >= _PADDED * len(corpus)
    if corpus.lengths.min() == corpus.lengths.max():
        rows = tokens.reshape(len(corpus), -1)
        likely[rows[:, 1:][rows[:, 1:] == rows[:, :-1]]] = True
    return [s for s, pads in zip(corpus.symbols, likely, strict=True) if pads and s not in kept]


def independent_bits(corpus: Corpus) -> float:
    """The `total_dl` of these messages if each has a length and then independent symbols.

    Lengths and symbols get the frequencies that they have. The rules are charged as the smallest
    grammar that lists the symbols, so a grammar of independent symbols cannot do better by more
    than a few bits.
    """
    symbols = len(corpus.symbols)
    rules = gdl_of_counts(1, 3, symbols, symbols)  # TOP -> P P, and each symbol under P
    counts = np.bincount(corpus.lengths), np.bincount(corpus.tokens)
    return rules + sum(float(each.sum()) * entropy(each) for each in counts)


def entropy(counts: Indices) -> float:
    """In bits, of outcomes with these frequencies."""
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))


def _padding(corpus: Corpus, at_end: bool, repeats: bool) -> Mask:
    """The tokens of the symbol that pads this side, if one does."""
    tokens, rows = corpus.tokens, row_numbers(corpus.offsets)
    inner, outer = (tokens[:-1], tokens[1:]) if at_end else (tokens[1:], tokens[:-1])
    followed = (rows[:-1] == rows[1:]) & ((inner != outer) | (not repeats))
    candidates = np.array([symbol != EMPTY for symbol in corpus.symbols], dtype=bool)
    candidates[inner[followed]] = False

    offsets, spoken = corpus.offsets, corpus.lengths > 0
    edges = tokens[(offsets[1:] - 1 if at_end else offsets[:-1])[spoken]]
    uses = np.bincount(edges, minlength=len(candidates)) * candidates
    if uses.max(initial=0) > _ALONE * uses.sum():
        padding = tokens == uses.argmax()
        if _says_nothing(corpus, corpus.keep_tokens(~padding)):
            return padding
    return np.zeros(len(tokens), dtype=bool)


def _says_nothing(padded: Corpus, bare: Corpus) -> bool:
    """Whether the runs that `bare` lacks even the lengths out, or at least tell nothing apart."""
    rest, run = bare.lengths, padded.lengths - bare.lengths
    if 2 * padded.lengths.var() < rest.var():
        return True
    together = np.mean((run - run.mean()) * (rest - rest.mean()))
    if not rest.any() or (run.max() > 1 and together > _COUNTING * run.std() * rest.std()):
        return False
    return len(bare.distinct_rows()[0]) == len(padded.distinct_rows()[0])
