"""The cheapest way to write messages as words, when a word's cost depends on the one before."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Indices
from egi_cli.core.kernels import kernel, subkernel


class Code(NamedTuple):
    """Words in a trie, and their costs in bits. Word 0 and letter 0 are the edge of a message."""

    letters: int
    branches: Indices  # sorted `node * letters + letter`; branch `b` leads to node `b + 1`
    node_words: Indices  # the word that ends at each node, or -1
    pairs: Indices  # sorted `first * len(leaving) + second`
    pair_bits: Floats
    leaving: Floats  # a pair that is not listed costs `leaving[first] + entering[second]`
    entering: Floats


@kernel
def decode(
    code: Code, text: Indices, bits: Floats, words: Indices, back: Indices, found: Indices
) -> None:
    """Set `found` to each word's number at its last letter. `text` begins and ends with an edge.

    The other arrays are scratch: cell `[i, n]` is for the word of `n` letters that ends with
    letter `i` of the message, and `back` holds the length of the word before it.
    """
    edge = 0
    while edge < len(text) - 1:
        end = edge + 1
        while text[end] != 0:
            end += 1
        size = end - edge
        for i in range(size + 1):
            for n in range(bits.shape[1]):
                words[i, n] = -1
        words[0, 1], bits[0, 1] = 0, 0.0
        for i in range(size):
            node, n = 0, 0
            while i + n < size:
                n += 1
                node = _find(code.branches, node * code.letters + text[edge + i + n]) + 1
                if node == 0:
                    break
                if code.node_words[node] >= 0:
                    word = words[i + n, n] = code.node_words[node]
                    bits[i + n, n], back[i + n, n] = _cheapest_arrival(code, bits, words, i, word)
        i, n = size, 1
        while i > 0:
            found[edge + i] = words[i, n]
            i, n = i - n, back[i, n]
        edge = end


@subkernel
def _cheapest_arrival(
    code: Code, bits: Floats, words: Indices, i: int, word: int
) -> tuple[float, int]:
    """The cost of the best path through letter `i` and then `word`, and its previous length."""
    best, length = np.inf, 0
    for n in range(1, bits.shape[1]):
        before = words[i, n]
        if before >= 0:
            pair = _find(code.pairs, before * len(code.leaving) + word)
            step = code.pair_bits[pair] if pair >= 0 else code.leaving[before] + code.entering[word]
            total = bits[i, n] + (step if word else 0.0)  # the end of a message is free
            if total < best:
                best, length = total, n
    return best, length


@subkernel
def _find(keys: Indices, key: int) -> int:
    """Binary search; -1 if the key is absent."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == key else -1
