"""Grouping weighted rows of probabilities, so that little information is lost."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csc_array

from egi_cli.core.arrays import Floats, Indices, Singles, totals

_ROUNDS = 6
_ROWS_AT_ONCE = 2048


def pool(rows: Singles | Floats, groups: Indices, weights: Floats, count: int) -> Floats:
    """The weighted sum of the rows in each of `count` groups."""
    parts = weights.astype(rows.dtype), groups, np.arange(len(groups) + 1)
    return (csc_array(parts, shape=(count, len(groups))) @ rows).astype(np.float64)


def cluster(rows: Floats, weights: Floats, most: int, rng: Generator) -> tuple[Indices, Floats]:
    """K-means under Kullback-Leibler divergence: each row's cluster, and the clusters' means."""
    means = rows[np.argsort(rng.exponential(size=len(rows)) / weights)[:most]]
    parts = np.array_split(rows.astype(np.float32), -(-len(rows) // _ROWS_AT_ONCE))
    for _ in range(_ROUNDS):
        logs = np.log(means.T + 1e-6).astype(np.float32)
        nearest = np.concatenate([(part @ logs).argmax(axis=1) for part in parts])
        used, clusters = np.unique(nearest, return_inverse=True)
        means = pool(rows, clusters, weights / totals(clusters, weights)[clusters], len(used))
    return clusters, means
