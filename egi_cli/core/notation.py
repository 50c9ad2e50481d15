"""Lines of text as symbols, and the ways in which people and programs type a list of numbers.

How a line is split depends on that line alone.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from itertools import count
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask, batches, offsets_of
from egi_cli.core.corpus import EMPTY, Corpus, intern

LITERAL = "\\&"
"""Before a line's first symbol, this says that the line is only to be split at white space."""
LINE_END = "\0"  # cannot occur in decoded text
NUMBER = r"(?:-?[0-9]++(?:\.[0-9]*+)?(?:[eE][-+][0-9]{1,2})?|nan|NaN)"

_BATCH = 1 << 20
_ITEM = rf"""(?:{NUMBER}|"{NUMBER}"|'{NUMBER}'|(?:np\.\w+|tensor)\({NUMBER}\))"""
_ITEMS = rf"{_ITEM}(?:(?:\s*,\s*{_ITEM})++|(?:\s*;\s*{_ITEM})++|(?:\s+{_ITEM})*+)"
_BRACKETED = rf"\[\s*+(?:{_ITEMS},?\s*)?\]"
_LIST = (
    rf"(?:{_ITEMS}|{_BRACKETED}|\({_ITEMS},?\)|(?:tensor|array)\({_BRACKETED}(?:, \w+=[^)]*)?\))"
)
_NUMBER_LIST = re.compile(rf'\s*+(?:{_LIST}|"{_LIST}")[,;]*+\s*')
_SPACED = re.compile(rf"\s*+(?:(?:{NUMBER}|{EMPTY})(?:\s++|$))*+")
_PUNCTUATED = re.compile(r"[0-9][^0-9\s]|[^-0-9\s][0-9]|\[\]|[nN][,;\]]")
_WRAPPING = re.compile(r"np\.\w+|tensor|array|, \w+=[^)\n]*")
_UNPUNCTUATE = str.maketrans(dict.fromkeys("[](),;\"'", " "))
_ZERO_DIGITS = str.maketrans("123456789", "0" * 9)
_INTEGERS, _PUNCTUATED_LIST, _LITERAL_LINE, _OTHER = range(4)


class LineKinds(NamedTuple):
    """For each of some lines, which one of four kinds it is."""

    integers: Mask
    """Nothing but integers and white space."""
    lists: Mask
    """Numbers with punctuation that touches them, such as `3,7`, `[3 7]` and `3.0 7.0`."""
    literal: Mask
    """Begun with `LITERAL`."""
    other: Mask

    def as_typed(self) -> "LineKinds":
        """The kinds for lines that are only to be split at white space."""
        return self._replace(lists=np.zeros_like(self.lists))


def classify(lines: list[str]) -> LineKinds:
    """Tell the kinds of lines apart. Punctuation that stands alone among numbers is a symbol.

    >>> classify(["[3, 7]", "3 7", "3 , 7", "x"]).other.tolist()
    [False, False, True, True]
    """
    text = "\n".join(lines)
    kinds = np.full(len(lines), _INTEGERS)
    if text.encode(errors="replace").translate(None, b"0123456789 \t\n"):
        # Lines that differ only in their digits are of one kind.
        shapes, ids = intern(text.translate(_ZERO_DIGITS).split("\n"))
        kinds = np.fromiter(map(_kind, shapes), np.int8, len(shapes))[ids]
    return LineKinds(*(kinds == kind for kind in range(4)))


def _kind(line: str) -> int:
    if _NUMBER_LIST.fullmatch(line) and _PUNCTUATED.search(line):
        return _PUNCTUATED_LIST
    if _SPACED.fullmatch(line):
        return _INTEGERS
    return _LITERAL_LINE if line.startswith(LITERAL) and line[2:3].strip() else _OTHER


def split_lines(lines: list[str], kinds: LineKinds, max_symbols: float = np.inf) -> Corpus:
    """A row, which may be empty, for each line. See `tokenise` for `max_symbols`.

    >>> lines = ["[3, 7.0]", "3 , 7", r"\\&3,7 3.0"]
    >>> list(split_lines(lines, classify(lines)))
    [('3', '7'), ('3', ',', '7'), ('3,7', '3.0')]
    """
    if kinds.lists.any() or kinds.literal.any():
        texts = np.array(lines, dtype=object)
        texts[kinds.lists] = unpunctuate(texts[kinds.lists].tolist())
        texts[kinds.literal] = [line[len(LITERAL) :] for line in texts[kinds.literal]]
        lines = texts.tolist()
    words, tokens, offsets = tokenise(lines, max_symbols)
    if kinds.lists.any() and len(words) <= max_symbols:
        table, ids = intern([*words, *map(plain_number, words)])
        if (ids[len(words) :] != ids[: len(words)]).any():
            tokens = ids[tokens + len(words) * np.repeat(kinds.lists, np.diff(offsets))]
            words = table
    return Corpus.from_arrays(words, tokens, offsets)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(NUMBER, text))


def is_number_list(text: str) -> bool:
    """Whether this is one number or several, in any notation."""
    return bool(_NUMBER_LIST.fullmatch(text) and re.search("[0-9]", text))


def unpunctuate(lines: list[str]) -> list[str]:
    """Lists of numbers with nothing but white space around the numbers."""
    text = "\n".join(lines)
    bare = (_WRAPPING.sub("", text) if "(" in text else text).translate(_UNPUNCTUATE)
    return bare.split("\n")[: len(lines)]


def plain_number(text: str) -> str:
    """A whole number without its point or exponent. Anything else stays as it is.

    >>> [plain_number(text) for text in ("3.0", "1.10e+01", "007", "2.5", "a")]
    ['3', '11', '007', '2.5', 'a']
    """
    if text.lstrip("-").isdigit() or text.isalpha() or len(text) > 40 or not is_number(text):
        return text
    value = Decimal(text)
    return str(int(value)) if value == int(value) else text


def tokenise(
    lines: list[str], max_symbols: float = np.inf, space_out: Callable[[str], str] = str
) -> tuple[list[str], Ids, Indices]:
    """Split lines at white space: the distinct words, each word's index, and each line's offset.

    It stops early, with part of the result, once there are more than `max_symbols` words.
    `space_out` may first move the spaces in a run of lines, which have `LINE_END` between them.
    """
    index: defaultdict[str, int] = defaultdict(count().__next__, {LINE_END: -1})
    tokens, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
    for first, last in batches(offsets_of(list(map(len, lines))), _BATCH):
        words = space_out(f" {LINE_END} ".join([*lines[first:last], ""])).split()
        ids = np.fromiter(map(index.__getitem__, words), np.int32, len(words))
        tokens.append(ids[ids >= 0])
        lengths.append(np.diff(np.flatnonzero(ids < 0), prepend=-1) - 1)
        if len(index) - 1 > max_symbols:
            break
    return list(index)[1:], np.concatenate(tokens), offsets_of(np.concatenate(lengths))
