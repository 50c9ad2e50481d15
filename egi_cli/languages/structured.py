"""The structured baseline of van der Wal et al. (2020): a language whose grammar is known.

    TOP -> NP AP | AP NP | NP VP NP

A noun phrase is a word of each of the first two classes; AP and VP go round the other classes.
"""

import math
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import TOP, Grammar
from egi_cli.core.limits import MAX_LENGTH, MAX_MESSAGES, MAX_SYMBOLS
from egi_cli.core.treebank import Treebank
from egi_cli.languages.baselines import digits_of, distinct_digits


class StructuredLanguage(NamedTuple):
    """Messages, with the grammar and the labelled trees that made them."""

    messages: Corpus
    grammar: Grammar
    trees: Treebank


class _Plan(NamedTuple):
    classes: list[range]  # the symbols of each word class
    phrases: dict[str, list[int]]  # the word classes of each phrase
    sentences: list[list[str]]  # the phrases of each kind of message

    @property
    def labels(self) -> tuple[str, ...]:
        return (TOP, *self.phrases, *(f"C{number}" for number in range(len(self.classes))))

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.classes[-1].stop)))

    def slots(self, sentence: list[str]) -> list[range]:
        """The symbols that can stand at each position of one kind of message."""
        return [self.classes[c] for phrase in sentence for c in self.phrases[phrase]]

    def sizes(self) -> list[int]:
        """The number of messages of each kind."""
        return [math.prod(map(len, self.slots(sentence))) for sentence in self.sentences]


def structured(
    vocabulary: int, length: int, *, count: int | None = None, seed: int = 0
) -> StructuredLanguage:
    """The whole language in order, or `count` distinct messages drawn uniformly from it.

    The grammar gives every message of the whole language the same probability.

    >>> len(structured(13, 5).messages)
    378
    """
    if not (4 <= vocabulary <= MAX_SYMBOLS and 3 <= length <= MAX_LENGTH):
        raise EgiError(
            f"a structured language has 4 to {MAX_SYMBOLS:,} symbols"
            f" and 3 to {MAX_LENGTH:,} of them in a message"
        )
    plan = _plan(vocabulary, length)
    sizes = plan.sizes()
    whole = count is None or count >= sum(sizes)
    count = sum(sizes) if count is None else min(count, sum(sizes))
    if not 0 < count <= MAX_MESSAGES:
        raise EgiError(f"ask for 1 to {MAX_MESSAGES:,} of this language's messages, with `-n`")

    rng = np.random.default_rng(seed)
    if whole:
        shares = sizes
    elif sum(sizes) < 10**9:  # NumPy's limit; past it, drawing with replacement is as good
        shares = rng.multivariate_hypergeometric(sizes, count).tolist()
    else:
        shares = rng.multinomial(count, [size / sum(sizes) for size in sizes]).tolist()
    blocks = []
    for sentence, share in zip(plan.sentences, shares, strict=True):
        slots = plan.slots(sentence)
        radices = list(map(len, slots))
        if whole:
            digits = digits_of(np.arange(share), radices)
        else:
            digits = distinct_digits(radices, share, rng)
        blocks.append(digits + np.array([slot.start for slot in slots], dtype=np.int32))
    order = np.arange(count) if whole else rng.permutation(count)
    offsets = np.arange(count + 1) * length
    messages = Corpus.from_arrays(plan.symbols, np.vstack(blocks)[order], offsets)
    kinds = np.repeat(np.arange(len(shares), dtype=np.int32), shares)[order]
    settings = f"baseline structured -V {vocabulary} -L {length}"
    return StructuredLanguage(messages, _grammar(plan, settings), _trees(plan, messages, kinds))


def _plan(vocabulary: int, length: int) -> _Plan:
    count = length if vocabulary >= length else max(vocabulary - 2, 4)
    if (vocabulary, length) == (6, 5):  # the paper's choice
        count = 4
    size, larger = divmod(vocabulary, count)
    bounds = [number * size + min(number, larger) for number in range(count + 1)]
    classes = [range(bounds[number], bounds[number + 1]) for number in range(count)]
    cycle = [2 + position % (count - 2) for position in range(2, length)]
    phrases = {"NP": [0, 1], "AP": cycle}
    sentences = [["NP", "AP"], ["AP", "NP"]]
    if length > 4:
        phrases["VP"] = cycle[:-2]
    if length > 3:
        sentences.append(["NP", "VP", "NP"] if length > 4 else ["NP", "NP"])
    return _Plan(classes, phrases, sentences)


def _grammar(plan: _Plan, settings: str) -> Grammar:
    label, first_class = plan.labels.index, 1 + len(plan.phrases)
    sizes = plan.sizes()
    rules = [
        (label(TOP), list(map(label, sentence)), size / sum(sizes))
        for sentence, size in zip(plan.sentences, sizes, strict=True)
    ]
    for phrase, classes in plan.phrases.items():
        rules.append((label(phrase), [first_class + c for c in classes], 1.0))
    for lhs, symbols in enumerate(plan.classes, first_class):
        rules += [(lhs, [~symbol], 1 / len(symbols)) for symbol in symbols]
    left, right, probabilities = zip(*rules, strict=True)
    sides = np.array(left, dtype=np.int32), np.concatenate(right, dtype=np.int32)
    offsets = offsets_of(list(map(len, right)))
    return Grammar(plan.labels, plan.symbols, *sides, offsets, np.array(probabilities), settings)


def _trees(plan: _Plan, messages: Corpus, kinds: Ids) -> Treebank:
    """Copy, for each message, the tree that all messages of its kind have."""
    first_class = 1 + len(plan.phrases)
    nodes = []  # kind, start, end, label
    for kind, sentence in enumerate(plan.sentences):
        nodes.append((kind, 0, len(plan.slots(sentence)), plan.labels.index(TOP)))
        start = 0
        for phrase in sentence:
            classes = plan.phrases[phrase]
            nodes.append((kind, start, start + len(classes), plan.labels.index(phrase)))
            nodes += [(kind, at, at + 1, first_class + c) for at, c in enumerate(classes, start)]
            start += len(classes)
    kind_of_node, starts, ends, labels = np.array(nodes, dtype=np.int32).T
    chosen, offsets = gather(offsets_of(np.bincount(kind_of_node)), kinds.astype(np.int64))
    return Treebank(messages, plan.labels, labels[chosen], starts[chosen], ends[chosen], offsets)
