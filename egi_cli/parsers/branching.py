"""Trees that ignore the symbols: the controls that a parser's trees have to improve on."""

from typing import Literal, get_args

import numpy as np

from egi_cli.core.arrays import Indices, column_numbers, offsets_of, row_numbers
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.treebank import Treebank

Shape = Literal["left", "right", "balanced", "flat", "random"]


def parse_branching(
    corpus: CorpusLike,
    shape: Shape = "right",
    seed: int = 0,
    *,
    eos: Symbol | None = None,
    drop: Symbols = (),
) -> Treebank:
    """Give every message a tree of one shape.

    `balanced` halves each span, with the odd symbol on the left. `random` cuts each span at a
    uniformly chosen place.

    >>> print(parse_branching(Corpus.from_messages(["a b c"]), "left").to_nltk()[0])
    (X (X a b) c)
    """
    corpus = as_corpus(corpus, eos, drop)
    if shape not in get_args(Shape):
        raise EgiError(f"{quote(shape)} is not a shape; choose from {', '.join(get_args(Shape))}")
    if shape in ("balanced", "random"):
        return _cut_top_down(corpus, np.random.default_rng(seed) if shape == "random" else None)
    nodes = np.ones_like(corpus.lengths) if shape == "flat" else np.maximum(corpus.lengths - 1, 1)
    offsets = offsets_of(nodes)
    trees = row_numbers(offsets)
    depths = column_numbers(offsets)
    if shape == "right":
        return Treebank.from_spans(corpus, trees, depths, corpus.lengths[trees])
    return Treebank.from_spans(corpus, trees, np.zeros_like(trees), corpus.lengths[trees] - depths)


def _cut_top_down(corpus: Corpus, rng: np.random.Generator | None) -> Treebank:
    """Cut all spans of one depth at a time: at random, or without a generator in the middle."""
    trees, ends = np.arange(len(corpus)), corpus.lengths
    starts = np.zeros_like(ends)
    levels: list[tuple[Indices, Indices, Indices]] = [(trees, starts, ends)]
    while (wide := ends - starts > 2).any():
        trees, starts, ends = trees[wide], starts[wide], ends[wide]
        cuts = rng.integers(starts + 1, ends) if rng else (starts + ends + 1) // 2
        trees, starts, ends = np.tile(trees, 2), np.append(starts, cuts), np.append(cuts, ends)
        phrases = ends - starts > 1
        levels.append((trees[phrases], starts[phrases], ends[phrases]))
    trees, starts, ends = map(np.concatenate, zip(*levels, strict=True))
    return Treebank.from_spans(corpus, trees, starts, ends)
