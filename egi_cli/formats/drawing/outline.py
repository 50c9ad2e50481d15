"""What is worth showing of a grammar: its commonest rules, with their classes in place."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, offsets_of, row_numbers
from egi_cli.core.classes import Class, find_classes, mix
from egi_cli.core.grammar import START, Grammar

_DEPTH = 40  # levels of a tree over which the uses of labels are counted


class Slot(NamedTuple):
    """A child in a rule: a label, a class, or a class that has a label."""

    label: int | None
    symbols: Class  # empty unless it is a class

    @property
    def key(self) -> Hashable:
        """Equal for slots that may be joined. Classes with labels go by them, not by symbols."""
        by_symbols = self.label is None or len(self.symbols) == 1
        return frozenset(self.symbols) if by_symbols else self.label


class Alternative(NamedTuple):
    probability: float
    slots: list[Slot]


class Entry(NamedTuple):
    """A label's alternatives, commonest first: those to show, and the rest."""

    label: int
    shown: list[Alternative]
    hidden: list[Alternative]


class Outline:
    """A grammar's labels and classes, from which rules are picked for show."""

    def __init__(self, grammar: Grammar) -> None:
        self.classes = find_classes(grammar)
        self._grammar = grammar
        self._uses = _expected_uses(grammar).tolist()
        used = np.flatnonzero(grammar.probabilities > 0)
        self._rules = used[np.argsort(grammar.lhs[used], kind="stable")]
        self._bounds = offsets_of(np.bincount(grammar.lhs[used], minlength=len(grammar.labels)))
        children = set(np.unique(grammar.rhs).tolist())
        # A class is shown where it is used, so only one that nothing uses needs an entry.
        self.labels = [
            label
            for label in np.unique(grammar.lhs[used]).tolist()
            if label not in self.classes or label not in children
        ]

    def commonest(self, count: int) -> list[Entry]:
        """The `count` most used alternatives that can be reached from the start through each other.

        A label's likeliest alternative goes by the uses of the label, so that few labels are
        mentioned and never explained. Labels that the start never reaches come last.
        """
        alternatives: dict[int, list[Alternative]] = {}
        shown: dict[int, int] = defaultdict(int)
        queue: list[tuple[float, int]] = []

        def mention(label: int) -> None:
            if label not in alternatives:
                alternatives[label] = self._alternatives(label)
                if alternatives[label]:
                    heapq.heappush(queue, (-self._uses[label], label))

        roots = iter(self.labels)
        for _ in range(count):
            while not queue and (root := next(roots, None)) is not None:
                mention(root)
            if not queue:
                break
            _, label = heapq.heappop(queue)
            for slot in alternatives[label][shown[label]].slots:
                if slot.label is not None and not slot.symbols:
                    mention(slot.label)
            shown[label] += 1
            for following in alternatives[label][shown[label] : shown[label] + 1]:
                heapq.heappush(queue, (-self._uses[label] * following.probability, label))
        entries = {n: Entry(n, alternatives[n][:k], alternatives[n][k:]) for n, k in shown.items()}
        return list(_top_down(entries))

    def _alternatives(self, label: int) -> list[Alternative]:
        grammar = self._grammar
        by_width = defaultdict(list)
        for rule in self._rules[self._bounds[label] : self._bounds[label + 1]].tolist():
            items = grammar.rhs[grammar.offsets[rule] : grammar.offsets[rule + 1]].tolist()
            slots = [
                Slot(item, self.classes.get(item, {})) if item >= 0 else Slot(None, {~item: 1.0})
                for item in items
            ]
            by_width[len(slots)].append(Alternative(float(grammar.probabilities[rule]), slots))
        joined = (each for same in by_width.values() for each in _join(same))
        return sorted(joined, key=lambda alternative: -round(alternative.probability, 9))


def _top_down(entries: dict[int, Entry]) -> Iterator[Entry]:
    """Take the entries out, each in its turn after the line that first mentions it."""
    for root in list(entries):
        mentioned = [root]
        for label in mentioned:  # which grows
            if entry := entries.pop(label, None):
                yield entry
                slots = (slot for alternative in entry.shown for slot in alternative.slots)
                mentioned += [slot.label for slot in slots if slot.label in entries]


def _expected_uses(grammar: Grammar) -> Floats:
    """How often each label occurs in a tree. The limit on depth keeps it finite for any grammar."""
    rules = row_numbers(grammar.offsets)[grammar.rhs >= 0]
    parents, children = grammar.lhs[rules], grammar.rhs[grammar.rhs >= 0]
    weights = grammar.probabilities[rules]
    uses = np.zeros(len(grammar.labels))
    for _ in range(_DEPTH):
        uses = np.bincount(children, uses[parents] * weights, len(uses)).astype(np.float64)
        uses[START] += 1
    return uses


def _join(alternatives: list[Alternative]) -> Iterator[Alternative]:
    """Join alternatives of one width that differ in one symbol: `a X | b X` becomes `{a b} X`.

    This takes each place in turn, and never changes which messages the rules make. What stands
    before and after the place is numbered, so that comparing it takes one step at any width.
    """
    numbers: dict[Hashable, int] = defaultdict(lambda: len(numbers))
    rows = []
    for alternative in alternatives:
        after = [-1]
        for slot in alternative.slots[:0:-1]:
            after.append(numbers[slot.key, after[-1]])
        rows.append((-1, after[::-1], alternative))
    for place in range(len(alternatives[0].slots)):
        alike = defaultdict(list)
        for before, after, alternative in rows:
            slot = alternative.slots[place]
            kind = None if len(slot.symbols) == 1 else slot.key
            alike[before, kind, after[place]].append((after, alternative))
        rows = []
        for (before, _, _), members in alike.items():
            joined = _mixture([alternative for _, alternative in members])
            rows.append((numbers[before, joined.slots[place].key], members[0][0], joined))
    return (alternative for _, _, alternative in rows)


def _mixture(alternatives: list[Alternative]) -> Alternative:
    if len(alternatives) == 1:
        return alternatives[0]
    weights = [alternative.probability for alternative in alternatives]
    slots = [
        column[0]
        if all(slot == column[0] for slot in column)
        else Slot(None, mix([(w, slot.symbols) for w, slot in zip(weights, column, strict=True)]))
        for column in zip(*(alternative.slots for alternative in alternatives), strict=True)
    ]
    return Alternative(sum(weights), slots)
