"""Positional and bag-of-symbols disentanglement (Chaabouni et al. 2020).

Attributes are categories; cut quantities into ranges first.
"""

import numpy as np

from egi_cli.core.arrays import row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.measures.interpretation.information import Observations


def positional_disentanglement(corpus: Corpus, meanings: Meanings) -> float | None:
    """How far each position speaks of one attribute alone. Being past the end is a value."""
    check_aligned(corpus, meanings)
    rows, symbols = row_numbers(corpus.offsets), corpus.tokens.astype(np.int64)
    return _information_gap(Observations(len(corpus), corpus.positions, symbols, rows), meanings)


def bag_of_symbols_disentanglement(corpus: Corpus, meanings: Meanings) -> float | None:
    """How far the number of times that each symbol occurs speaks of one attribute alone."""
    check_aligned(corpus, meanings)
    keys = row_numbers(corpus.offsets) * len(corpus.symbols) + corpus.tokens
    distinct, counts = np.unique(keys, return_counts=True)
    rows, symbols = np.divmod(distinct, len(corpus.symbols))
    return _information_gap(Observations(len(corpus), symbols, counts, rows), meanings)


def _information_gap(observations: Observations, meanings: Meanings) -> float | None:
    """Over the variables that vary, the mean lead of the best attribute over the next."""
    varies = observations.entropies > 1e-12
    if len(meanings.attributes) < 2 or not varies.any():
        return None
    ranked = np.sort([observations.information(values) for values in meanings.codes.T], axis=0)
    return float(np.mean((ranked[-1] - ranked[-2])[varies] / observations.entropies[varies]))
