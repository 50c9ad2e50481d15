"""A max-heap of labels whose keys can change. The lower label wins a tie."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids
from egi_cli.core.kernels import subkernel


class Heap(NamedTuple):
    order: Ids  # order[0] has the largest key
    places: Ids  # of each label in the order
    keys: Floats


def heap_of(keys: Floats) -> Heap:
    order = np.argsort(-keys, kind="stable").astype(np.int32)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return Heap(order, places, keys)


@subkernel
def set_key(heap: Heap, label: int, key: float) -> None:
    order, places, keys = heap
    keys[label] = key
    place = places[label]
    while place > 0 and _precedes(keys, label, order[(place - 1) >> 1]):
        order[place] = order[(place - 1) >> 1]
        places[order[place]] = place
        place = (place - 1) >> 1
    while 2 * place + 1 < len(order):
        child = 2 * place + 1
        if child + 1 < len(order):
            child += _precedes(keys, order[child + 1], order[child])
        if _precedes(keys, label, order[child]):
            break
        order[place] = order[child]
        places[order[place]] = place
        place = child
    order[place], places[label] = label, place


@subkernel
def _precedes(keys: Floats, first: int, second: int) -> bool:
    return keys[first] > keys[second] or (keys[first] == keys[second] and first < second)
