"""A dictionary of a language: forms, what they mean, and how they are put together."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Indices, Mask
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings

MAX_ATTRIBUTES = 62
"""A set of attributes is a machine word."""
LEVEL, MIN_PRECISION = 0.01, 0.75
"""The `p` and `precision` that make an entry reliable."""


class Entry(NamedTuple):
    """A run of symbols, and the values that it stands for."""

    form: tuple[str, ...]
    meaning: dict[str, str]
    count: int  # type: ignore[assignment]
    """How often it is used, slips included."""
    occasions: int
    """How many messages have a meaning with those values."""
    position: int
    """Where it most often starts, from 0."""
    at_position: int
    """How often it starts there."""
    precision: float | None = None
    """Where translation reads it, how often its values are right. None if it is never read."""
    p: float = 1.0
    """The chance that unrelated meanings give any entry such evidence, or more than that chance."""
    reliable: bool = False


class Attribute(NamedTuple):
    name: str
    values: dict[str, int]
    """How many messages have each value."""
    unsaid: dict[str, int]
    """How many of those have no form for it. Values that are always said are left out."""
    again: int
    """How often it is said once more in a message."""
    after: dict[str, int]
    """How often it is first said after each other attribute."""
    positions: list[int]
    """How often it starts at each position."""
    cuts: tuple[float, ...] = ()
    """For a quantity, the numbers between its ranges."""


class Alignment(NamedTuple):
    """The messages that a lexicon was learnt from, row for row, cut into its forms."""

    words: Corpus
    """In the notation of `segment`. A stray symbol is a word by itself."""
    entries: Indices
    """For each word of each message, its number in `Lexicon.entries`, or -1 if it is stray."""
    meanings: Meanings
    """With ranges for quantities."""


@dataclass(frozen=True, repr=False)
class Lexicon:
    """What `lexicon` learns and `translate` uses. Entries are by attribute, value and count."""

    entries: tuple[Entry, ...]
    attributes: tuple[Attribute, ...]
    messages: int
    strays: dict[str, int]
    """For every symbol of the language, how often it means nothing."""
    slips: int
    """How many forms were one symbol away from a far commoner entry, and count as that entry."""
    alignment: Alignment | None = field(default=None, compare=False)
    """A lexicon read from a file has none."""

    def __repr__(self) -> str:
        reliable = sum(entry.reliable for entry in self.entries)
        return f"<Lexicon of {len(self.entries):,} entries, {reliable:,} of them reliable>"

    def precedence(self) -> Floats:
        """(attribute, attribute): how often the first is said after the second."""
        names = [attribute.name for attribute in self.attributes]
        rows = [[a.after.get(name, 0) for name in names] for a in self.attributes]
        return np.array(rows, dtype=np.float64)

    def order(self) -> tuple[str, list[str]]:
        """Whether order is `fixed`, `free` or `mixed`, and the attributes in their usual order.

        It is about the attributes with a reliable entry of their own, and `unknown` without two.
        """
        own = {
            name for e in self.entries if e.reliable and len(e.meaning) == 1 for name in e.meaning
        }
        kept = [i for i, attribute in enumerate(self.attributes) if attribute.name in own]
        after = self.precedence()[np.ix_(kept, kept)]
        usual = np.argsort((after > after.T).sum(axis=1), kind="stable")
        names, met = [self.attributes[kept[i]].name for i in usual], after + after.T > 0
        if not met.any():
            return "unknown", names
        fixed = (fixed_order(after) | fixed_order(after).T)[met]
        return "fixed" if fixed.all() else "mixed" if fixed.any() else "free", names


def fixed_order(after: Floats) -> Mask:
    """From a table like `Lexicon.precedence`: whether the first hardly ever follows the second."""
    return after + 0.5 < 0.1 * after.T
