"""Dealing messages out among templates, each of which has a class of symbols in every slot."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Singles
from egi_cli.core.kernels import kernel

_REACH = 6  # a template this many bits behind the best, times the temperature, gets no share
_NO_RIVAL = 1 << 30
_UNIT = 256  # costs are added up as whole numbers of this fraction of a bit


class Columns(NamedTuple):
    """Messages as *columns*: the distinct triples of a length, a position and a symbol."""

    of_token: Indices
    offsets: Indices  # of the messages
    repeats: Floats
    lengths: Indices  # by column, as are the next two
    positions: Indices
    symbols: Indices


class Templates(NamedTuple):
    """Those of length `n` are `firsts[n]:firsts[n + 1]`."""

    firsts: Indices
    offsets: Indices  # of their slots
    classes: Indices  # by slot
    bits: Floats  # of choosing each


class Deal(NamedTuple):
    """What `deal` finds. The tables have a cell for each column and template of its length."""

    cells: Indices  # the first of each column
    costs: Ids
    counts: Singles
    best: Indices  # template of each message
    regrets: Floats  # by template: what its messages would lose without it
    totals: Ids  # scratch, by template


@kernel
def deal(
    columns: Columns, templates: Templates, bits: Floats, temperature: float, found: Deal
) -> None:
    """Share each message among the templates that suit it. `bits` is by symbol and class."""
    for column in range(len(columns.lengths)):
        length, row = columns.lengths[column], bits[columns.symbols[column]]
        first, costs = templates.firsts[length], found.costs[found.cells[column] :]
        for i in range(templates.firsts[length + 1] - first):
            slot = templates.offsets[first + i] + columns.positions[column]
            cost = row[templates.classes[slot]]
            costs[i] = _UNIT * (cost + templates.bits[first + i] / length)

    near, shares = np.empty(len(found.totals), np.int64), np.empty(len(found.totals))
    for message in range(len(columns.repeats)):
        own = columns.of_token[columns.offsets[message] : columns.offsets[message + 1]]
        first = templates.firsts[len(own)]
        totals = found.totals[: templates.firsts[len(own) + 1] - first]
        for i in range(len(totals)):
            totals[i] = 0
        for column in own:
            costs = found.costs[found.cells[column] :]
            for i in range(len(totals)):
                totals[i] += costs[i]
        least = second = np.int32(_NO_RIVAL)
        for i in range(len(totals)):
            least = min(least, totals[i])
        count, mass, best = 0, 0.0, -1
        for i in range(len(totals)):
            if totals[i] <= least + int(_UNIT * _REACH * temperature):
                if best < 0 and totals[i] == least:
                    best, shares[count] = i, 1.0
                elif temperature > 0:
                    shares[count] = 2.0 ** ((least - totals[i]) / (_UNIT * temperature))
                else:
                    continue
                near[count] = i
                mass += shares[count]
                count += 1
        totals[best] = _NO_RIVAL
        for i in range(len(totals)):
            second = min(second, totals[i])
        found.best[message] = first + best
        found.regrets[first + best] += columns.repeats[message] * (second - least) / _UNIT
        for k in range(count):
            share = columns.repeats[message] * shares[k] / mass
            for column in own:
                found.counts[found.cells[column] + near[k]] += share
