"""Cutting messages into the words of an inventory."""

from collections.abc import Sequence

import numpy as np

from egi_cli.core.arrays import Indices, batches
from egi_cli.core.threads import map_in_threads
from egi_cli.languages.segmentation.kernels.viterbi import Code, decode
from egi_cli.languages.segmentation.stream import (
    EDGE,
    Spelling,
    Stream,
    best_escape_weight,
    spelling_bits,
)

_BATCH = 1 << 18


def recut(stream: Stream, words: Sequence[Spelling], pairs: Indices) -> Stream:
    """The cheapest words for a stream, given rows (first word, second word, count) of `pairs`.

    `words[0]` is the edge. A letter that no word covers becomes a word by itself.
    """
    words = list(dict.fromkeys([*words, *map(chr, range(stream.alphabet + 1))]))
    code, text = _code(words, pairs, stream.alphabet), stream.letters
    edges = np.flatnonzero(text == EDGE)
    found = np.full(len(text), -1)
    found[0] = EDGE
    shape = np.diff(edges).max() + 1, max(map(len, words)) + 1

    def work(messages: tuple[int, int]) -> None:
        part = slice(edges[messages[0]], edges[messages[1]] + 1)
        scratch = np.empty(shape), np.empty(shape, np.int64), np.empty(shape, np.int64)
        decode(code, text[part], *scratch, found[part])

    for _ in map_in_threads(work, batches(edges, _BATCH)):
        pass
    return stream.reworded(words, found[found >= 0])


def _code(words: list[Spelling], pairs: Indices, alphabet: int) -> Code:
    """The code of `Stream.bits` as it stands after all the counted pairs."""
    pairs = pairs[pairs[:, 1] != EDGE]
    first, second, counts = pairs[np.lexsort((pairs[:, 1], pairs[:, 0]))].T
    followed = np.bincount(first, counts, len(words)).astype(np.int64)
    weight = best_escape_weight(followed, len(pairs))
    leaving = np.log2(followed / weight + 1)
    escapes = np.bincount(second, minlength=len(words))
    new_word = spelling_bits(np.array(list(map(len, words))), alphabet)
    entering = np.where(escapes, -np.log2(np.maximum(escapes, 1)), new_word) + np.log2(
        len(pairs) + 1
    )
    pair_bits = leaving[first] - np.log2(counts / weight)

    # Numbered by length and then in order, the trie's nodes have sorted branches.
    prefixes = sorted({word[:n] for word in words for n in range(len(word) + 1)})
    nodes = {prefix: number for number, prefix in enumerate(sorted(prefixes, key=len))}
    branches = np.array([nodes[p[:-1]] * (alphabet + 1) + ord(p[-1]) for p in nodes if p])
    node_words = np.full(len(nodes), -1)
    node_words[[nodes[word] for word in words]] = np.arange(len(words))
    keys = first * len(words) + second
    return Code(alphabet + 1, branches, node_words, keys, pair_bits, leaving, entering)
