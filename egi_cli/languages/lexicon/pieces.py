"""An alignment of all the pairs, and its description length."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Mask, n_log_n, row_numbers, runs
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM, Pairs


class Pieces(NamedTuple):
    """The uses of entries, in the order of the tokens. All other tokens are stray."""

    starts: Indices
    lengths: Indices
    senses: Ids
    rows: Indices

    @classmethod
    def from_table(cls, pairs: Pairs, table: Ids) -> "Pieces":
        """From a table like `Outcome.pieces`."""
        starts = np.flatnonzero(table[:, 0])
        rows = np.searchsorted(pairs.offsets, starts, side="right") - 1
        return cls(starts, table[starts, 0].astype(np.int64), table[starts, 1], rows)

    @classmethod
    def whole(cls, pairs: Pairs) -> "Pieces":
        """Each message is one form, for all of its meaning."""
        rows = np.flatnonzero(np.diff(pairs.sense_offsets))
        senses = pairs.senses[pairs.sense_offsets[rows + 1] - 1]
        return cls(pairs.offsets[rows], np.diff(pairs.offsets)[rows], senses, rows)

    def tokens(self) -> tuple[Indices, Indices]:
        """The positions of the pieces' tokens, and each piece's offset among those."""
        return runs(self.starts, self.lengths)

    def strays(self, pairs: Pairs) -> Mask:
        stray = np.ones(len(pairs.tokens), bool)
        stray[self.tokens()[0]] = False
        return stray

    def forms(self, pairs: Pairs) -> Ids:
        """The number of each form; -1 for a whole message that is too long to have one."""
        numbers = pairs.forms[self.starts, np.minimum(self.lengths, LONGEST_FORM) - 1]
        return np.where(self.lengths <= LONGEST_FORM, numbers, -1)


def description_length(pairs: Pairs, pieces: Pieces, weights: Floats) -> float:
    """The bits that code the entries, and then the messages given their meanings.

    Each pair counts by its weight, which is 0 for those that are not aligned.
    """
    uses, forms = weights[pieces.rows], pieces.forms(pairs)
    keys = np.where(forms < 0, ~pieces.starts, forms) * len(pairs.masks) + pieces.senses
    _, examples, entries = np.unique(keys, return_index=True, return_inverse=True)
    spelt = np.concatenate(([0], np.cumsum(np.log2(pairs.rarity[pairs.tokens]))))
    spelling = spelt[pieces.starts + pieces.lengths] - spelt[pieces.starts]
    sizes = pairs.sizes[pieces.senses[examples]]
    lexicon = (
        spelling[examples].sum()
        + _choice_bits(np.bincount(pieces.lengths[examples]))
        + _choice_bits(np.bincount(sizes))
        + np.log2(1 + np.bincount(pairs.sizes)[sizes] / np.bincount(sizes)[sizes]).sum()
    )
    again = np.ones(len(uses), bool)
    again[np.unique(pieces.rows * len(pairs.masks) + pieces.senses, return_index=True)[1]] = False
    senses, entries = (np.bincount(2 * ids + again, uses) for ids in (pieces.senses, entries))
    synonyms = n_log_n(senses).sum() - n_log_n(entries).sum()
    stray = weights[row_numbers(pairs.offsets)] * pieces.strays(pairs)
    strays = np.bincount(pairs.tokens, stray)
    gaps = _choice_bits(np.array([strays.sum(), uses.sum() + weights.sum()]))
    symbols = min(_choice_bits(strays), float(strays @ np.log2(pairs.rarity)))
    choices = _sense_bits(pairs, pieces, weights) + _order_bits(pairs, pieces, weights)
    return float(lexicon + synonyms + gaps + symbols + choices)


def _sense_bits(pairs: Pairs, pieces: Pieces, weights: Floats) -> float:
    """Whether each sense is said where larger ones have left its values open, and how often."""
    owners, senses = row_numbers(pairs.sense_offsets), len(pairs.masks)
    rows, said = np.divmod(np.unique(pieces.rows * senses + pieces.senses), senses)
    used = np.bincount(said, weights[rows], senses)
    items = np.flatnonzero(used[pairs.senses])
    open_, covered = np.zeros(senses), np.zeros(len(weights), np.int64)
    for size in np.unique(pairs.sizes[said])[::-1]:
        own = items[pairs.sizes[pairs.senses[items]] == size]
        free = covered[owners[own]] & pairs.masks[pairs.senses[own]] == 0
        open_ += np.bincount(pairs.senses[own], weights[owners[own]] * free, senses)
        larger = pairs.sizes[said] == size
        np.bitwise_or.at(covered, rows[larger], pairs.masks[said[larger]])
    once = np.bincount(pairs.leads, used)
    again = np.bincount(pairs.leads[pieces.senses], weights[pieces.rows], len(once)) - once
    tables = (used, open_ - used), (once, again)
    return sum(_choice_bits(np.column_stack(table).clip(0)) for table in tables)


def _order_bits(pairs: Pairs, pieces: Pieces, weights: Floats) -> float:
    """The bits for any order of each message's pieces, times how free neighbours' order is; or,
    if they are fewer, those for the attribute of the first piece, of the second, and so on."""
    leads, width = pairs.leads[pieces.senses], pairs.values.shape[1]
    second = np.flatnonzero(np.diff(pieces.rows) == 0) + 1
    uses = weights[pieces.rows[second]]
    table = np.bincount(leads[second - 1] * width + leads[second], uses, width**2)
    table = table.reshape(width, width)
    freedom = _choice_bits(np.stack((table, table.T), axis=-1)) / 2 / max(1, uses.sum())
    ranks = np.arange(len(leads)) - np.searchsorted(pieces.rows, pieces.rows)
    slots = np.zeros((ranks.max(initial=0) + 1, width))
    np.add.at(slots, (ranks, leads), weights[pieces.rows])
    return min(min(1, freedom) * float(uses @ np.log2(ranks[second] + 1)), _choice_bits(slots))


def _choice_bits(counts: Floats | Indices) -> float:
    """The bits for choices with these counts along the last axis, and for their chances."""
    totals, kinds = counts.sum(axis=-1), (counts > 1e-9).sum(axis=-1)
    chances = (kinds - 1).clip(0) * np.log2(totals + 1) / 2
    return float(np.sum(n_log_n(totals) - n_log_n(counts).sum(axis=-1) + chances))
