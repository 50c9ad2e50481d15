"""The arrays that learning a lexicon works on.

A *form* is a run of symbols, a *sense* a set of attribute values, and an *entry* a pair of the
two. A *mask* has a bit for each attribute.
"""

from typing import NamedTuple

from egi_cli.core.arrays import Floats, Ids, Indices

LONGEST_FORM = 12
"""In symbols. A whole message can be a form at any length."""
SIZE_CLASSES = 5
"""Senses of 1, 2, … values; the last class takes the rest."""
TIE = 1e-9
"""Paths within this many nats tie and the first wins, as rounding differs between processors."""


class Pairs(NamedTuple):
    """Distinct pairs of a message and its meaning, with every form and sense in them numbered."""

    offsets: Indices
    tokens: Ids
    rarity: Floats  # for each symbol, one over its frequency
    forms: Ids  # (token, length - 1): the form that starts there, or -1 past the message's end
    values: Ids  # (pair, attribute): numbered across all attributes, or -1 if absent
    sense_offsets: Indices
    senses: Ids  # of each pair; its whole meaning comes last
    masks: Indices  # for each sense, its attributes,
    sizes: Ids  # their number,
    leads: Ids  # and the first of them, which stands for the sense in matters of order


class Entries(NamedTuple):
    """The entries in play, in a linked list for each form, and their expected uses."""

    first: Ids  # for each form; -1 ends a list
    next: Ids
    form: Ids
    sense: Ids
    total: Floats  # of uses
    seed: Floats  # uses that are lent to an entry so that it gets a hearing
    free: Ids  # [the next unused slot, the number of slots ever used]
    sense_total: Floats  # uses of all forms of each sense
    occasions: Floats  # how many pairs have each sense
    used: Ids  # (slot of a pair, item): the entries that the pair was last aligned with, then -1,
    uses: Floats  # and its share of their counts
    fit: Floats  # for each slot, the pair's last likelihood over the bound on it


class Habits(NamedTuple):
    """Everything about a language but its entries: as chances, or as the counts behind them."""

    stray: Floats  # for each symbol, that it means nothing
    unsaid: Floats  # for each value, that it has no form in the message
    again: Floats  # for each attribute, that it is said once more
    novel: Floats  # (size class or whole message, sense has a form): of an entry not seen elsewhere
    length: Floats  # of a novel form, by length - 1
    place: Floats  # (position, attribute) that it starts there
    order: Floats  # (attribute, attribute) that the first comes after the second
