"""Entropy and mutual information of things that can be read off each message, in bits."""

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, n_log_n, row_numbers
from egi_cli.measures.interpretation.kernels.information import Variables, joint_sums


class Observations:
    """Discrete variables over `size` messages, from entries (variable, value, message).

    A message has at most one entry for a variable. Having none is a value too.
    """

    def __init__(self, size: int, variables: Indices, values: Indices, rows: Indices) -> None:
        keys = variables.astype(np.int64) * (int(values.max(initial=0)) + 1) + values
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        owners = variables[order[firsts]]
        cells = np.searchsorted(owners, np.arange(owners.max(initial=-1) + 2))
        self.size = size
        self.table = Variables(cells, np.append(firsts, len(keys)), rows[order].astype(np.int32))
        self.first_entries: Indices = order[firsts]
        """For each cell, an entry that is in it."""
        self.present: Indices = np.diff(self.table.members[cells])
        """For each variable, how many messages have an entry."""
        self._n_log_n = n_log_n(np.arange(size + 1))
        in_cells = self._n_log_n[np.diff(self.table.members)]
        sums = np.bincount(row_numbers(cells), in_cells, len(self.present))
        self.entropies: Floats = self._entropy(sums + self._n_log_n[size - self.present])

    def entropy_of(self, values: Ids) -> float:
        return float(self._entropy(self._n_log_n[np.bincount(values)].sum()))

    def information(self, values: Ids) -> Floats:
        """Each variable's mutual information with an attribute, which has these values."""
        totals, sums = np.bincount(values), np.empty(len(self.present))
        joint_sums(self.table, np.ascontiguousarray(values), totals, self._n_log_n, sums)
        return self.entropies + self._entropy(self._n_log_n[totals].sum()) - self._entropy(sums)

    def _entropy(self, sums: Floats) -> Floats:
        return (self._n_log_n[self.size] - sums) / self.size
