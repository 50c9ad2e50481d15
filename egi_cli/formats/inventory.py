"""Inventories of words: a version line, then how often each word followed each other."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.files import FileName, has_version_line, read_text, version_line, write_text

FORMAT_VERSION = 1
JOINER = "_"
"""Stands between the symbols of a word."""
_ENTRY = re.compile(r"([1-9][0-9]{0,14})\s+(\S+)\s+(\S+)")
_ESCAPES = Escapes(JOINER)

Word = tuple[str, ...]
"""A word's symbols. The empty word stands for the edge of a message."""


class Inventory(NamedTuple):
    """The model that `segment` learns: a count for each pair of neighbouring words."""

    pairs: dict[tuple[Word, Word], int]


def join_word(word: Iterable[str]) -> str:
    """A word as one symbol, which `split_word` takes apart again.

    >>> join_word(["3", "a_b"]), split_word("3_a%5Fb")
    ('3_a%5Fb', ('3', 'a_b'))
    """
    return JOINER.join(map(_ESCAPES.escape, word))


def split_word(text: str) -> Word:
    return tuple(_ESCAPES.unescape(part) for part in text.split(JOINER) if part)


def read_inventory(source: FileName) -> Inventory:
    """Read the words that `segment` saved, to cut other messages into them."""
    name, lines = read_text(source)
    if not has_version_line(name, lines[0], "inventory", FORMAT_VERSION):
        raise EgiError(f"{name}:1: this is not an inventory; `egi segment --model-out` writes one")
    pairs = {}
    for number, line in enumerate(lines[1:], 2):
        if entry := _ENTRY.fullmatch(line.strip()):
            pairs[split_word(entry[2]), split_word(entry[3])] = int(entry[1])
        elif line.strip():
            raise EgiError(f"{name}:{number}: {quote(line)} is not a count and two words")
    balance: dict[Word, int] = {}
    for (first, second), count in pairs.items():
        balance[first] = balance.get(first, 0) + count
        balance[second] = balance.get(second, 0) - count
    if () not in balance or len(balance) < 2 or any(balance.values()):
        raise EgiError(f"{name}: its counts do not add up; it is damaged or cut short")
    return Inventory(pairs)


def write_inventory(inventory: Inventory, target: FileName) -> None:
    """Write the words and their neighbours' counts, atomically."""
    entries = sorted(inventory.pairs.items(), key=lambda entry: (-entry[1], entry[0]))
    lines = [
        f"{count} {join_word(first) or JOINER} {join_word(second) or JOINER}\n"
        for (first, second), count in entries
    ]
    write_text([version_line("inventory", FORMAT_VERSION), "\n", *lines], target)
