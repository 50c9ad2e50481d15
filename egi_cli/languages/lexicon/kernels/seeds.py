"""Counting forms against senses: the entries that learning starts from, and their evidence."""

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.kernels import kernel
from egi_cli.languages.lexicon.kernels.tables import Pairs

_WEAKEST = 0.02  # times the score of the form's best sense
_SENSES_OF_A_FORM = 96


@kernel
def propose(
    pairs: Pairs,
    bounds: Indices,
    rows: Indices,
    sizes: Indices,
    distinctness: float,
    fusion: float,
    constancy: float,
    found: Ids,
    scores: Floats,
) -> int:
    """Fill `found` with (form, sense) pairs that go together, and return how many there are.

    Form `f` is in the pairs `rows[bounds[f]:bounds[f + 1]]`. Where `n` of its `m` pairs have a
    sense of `k` values, the score is `distinctness · (n - 1)³ / (m - 1)² · fusion^(k - 1)`. A
    single value in `s = sizes[sense]` pairs scores at least `constancy · (n - 1)⁵ / (s - 1)⁴`.
    """
    together = np.zeros(len(pairs.masks), np.int32)
    seen, score = np.empty(len(pairs.masks) + 1, np.int32), np.empty(len(pairs.masks))
    discount = np.ones(pairs.values.shape[1] + 2)
    for size in range(2, len(discount)):
        discount[size] = discount[size - 1] * fusion
    total = 0
    for form in range(len(bounds) - 1):
        others = bounds[form + 1] - bounds[form] - 1
        if others < 1:
            continue
        kinds, best = 0, 0.0
        for member in range(bounds[form], bounds[form + 1]):
            row = rows[member]
            for item in range(pairs.sense_offsets[row], pairs.sense_offsets[row + 1]):
                sense = seen[kinds] = pairs.senses[item]
                kinds += together[sense] == 0
                together[sense] += 1
        for kind in range(kinds):
            n, together[seen[kind]] = together[seen[kind]] - 1.0, 0
            size, recall = pairs.sizes[seen[kind]], n / max(1, sizes[seen[kind]] - 1)
            share = max(
                distinctness * (n / others) ** 2, constancy * recall**4 if size == 1 else 0.0
            )
            score[kind] = n * share * discount[size]
            best = max(best, score[kind])
        floor, above = best * _WEAKEST * fusion / 2, kinds + _SENSES_OF_A_FORM
        while above > _SENSES_OF_A_FORM:
            floor, above = floor * 2, 0
            for kind in range(kinds):
                above += score[kind] > floor
        for kind in range(kinds):
            if score[kind] > floor and total < len(scores):
                found[total, 0], found[total, 1], scores[total] = form, seen[kind], score[kind]
                total += 1
    return total


@kernel
def count_together(
    pairs: Pairs, counts: Indices, bounds: Indices, senses: Ids, places: Ids, table: Indices
) -> None:
    """For each entry, count the messages with its form, and those that also have its sense.

    The entries of form `f` are `bounds[f]:bounds[f + 1]`. `table[entry]` gets those two counts,
    and then the same two for the form at the position `places[entry]`.
    """
    holder, last = np.full(len(pairs.masks), -1), np.full(len(senses), -1)
    for row in range(len(counts)):
        for item in range(pairs.sense_offsets[row], pairs.sense_offsets[row + 1]):
            holder[pairs.senses[item]] = row
        for token in range(pairs.offsets[row], pairs.offsets[row + 1]):
            for form in pairs.forms[token]:
                if form < 0:
                    break
                for entry in range(bounds[form], bounds[form + 1]):
                    both = counts[row] * (holder[senses[entry]] == row)
                    if last[entry] != row:
                        last[entry] = row
                        table[entry, 0] += counts[row]
                        table[entry, 1] += both
                    if token - pairs.offsets[row] == places[entry]:
                        table[entry, 2] += counts[row]
                        table[entry, 3] += both
