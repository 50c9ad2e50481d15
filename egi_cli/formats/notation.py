"""Spelling each symbol out as several: a word as its symbols, or a symbol as its characters."""

from collections.abc import Sequence

import numpy as np

from egi_cli.core.arrays import gather
from egi_cli.core.corpus import Corpus


def expand(corpus: Corpus, spellings: Sequence[Sequence[str]]) -> Corpus:
    """The corpus with each symbol replaced by its entry of `spellings`."""
    table = Corpus.from_messages(spellings)
    positions, offsets = gather(table.offsets, corpus.tokens.astype(np.int64))
    return Corpus(table.symbols, table.tokens[positions], offsets[corpus.offsets], corpus.origin)
