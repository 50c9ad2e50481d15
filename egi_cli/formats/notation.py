"""Lines of text as symbols, and the ways in which people and programs type a list of numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import count
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, batches, gather, offsets_of
from egi_cli.core.corpus import Corpus, Origin, intern

_BATCH = 1 << 20
LINE_END = "\0"  # cannot occur in decoded text

_NUMBER = r"(?:-?[0-9]++(?:\.[0-9]*+)?(?:[eE][-+][0-9]{1,2})?|nan|NaN)"
_ITEM = rf"""(?:{_NUMBER}|"{_NUMBER}"|'{_NUMBER}'|(?:np\.\w+|tensor)\({_NUMBER}\))"""
_ITEMS = rf"{_ITEM}(?:(?:\s*,\s*{_ITEM})++|(?:\s*;\s*{_ITEM})++|(?:\s+{_ITEM})*+)"
_BRACKETED = rf"\[\s*+(?:{_ITEMS},?\s*)?\]"
_LIST = (
    rf"(?:{_ITEMS}|{_BRACKETED}|\({_ITEMS},?\)|(?:tensor|array)\({_BRACKETED}(?:, \w+=[^)]*)?\))"
)
_NUMBER_LIST = re.compile(rf'\s*+(?:{_LIST}|"{_LIST}")?[,;]*+\s*')
_TOUCHES_DIGIT = re.compile(r"[0-9][^0-9\s]|[^-0-9\s][0-9]")
_WRAPPING = re.compile(r"np\.\w+|tensor|array|, \w+=[^)\n]*")
_UNPUNCTUATE = str.maketrans(dict.fromkeys("[](),;\"'", " "))
_ZERO_DIGITS = str.maketrans("123456789", "0" * 9)


class Survey(NamedTuple):
    """How far some lines are lists of numbers."""

    strays: list[int]
    """The lines that are not."""
    typed: int
    """How many hold more than integers and white space, as `3,7`, `[3 7]` and `3.0 7.0` do."""

    @property
    def needs_respelling(self) -> bool:
        return bool(self.typed) and not self.strays


def survey(lines: list[str]) -> Survey:
    """Find the lists of numbers. Punctuation that stands alone among numbers is a symbol.

    >>> survey(["[3, 7]", "3 7", "3 , 7 7", "x"])
    Survey(strays=[2, 3], typed=1)
    """
    text = "\n".join(lines)
    if not text.encode(errors="replace").translate(None, b"0123456789 \t\n"):
        return Survey([], 0)
    # Lines that differ only in their digits get the same verdict.
    shapes, ids = intern(text.translate(_ZERO_DIGITS).split("\n"))
    is_list = np.array([bool(_NUMBER_LIST.fullmatch(shape)) for shape in shapes])
    typed = np.array([bool(_TOUCHES_DIGIT.search(shape)) for shape in shapes]) & is_list
    typed |= {shape.strip() for shape in shapes} == {"[]"}
    if is_list.all() and not re.search(r"[0-9][^\S\n]+-?[0-9]", text):
        typed |= [bool(re.search(r"0\s+[,;]\s+-?0", shape)) for shape in shapes]
    return Survey(np.flatnonzero(~is_list[ids]).tolist(), int(typed[ids].sum()))


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text))


def is_number_list(text: str) -> bool:
    return bool(_NUMBER_LIST.fullmatch(text) and re.search("[0-9]", text))


def unpunctuate(lines: list[str]) -> list[str]:
    """Lists of numbers with nothing but white space around the numbers."""
    text = "\n".join(lines)
    return (_WRAPPING.sub("", text) if "(" in text else text).translate(_UNPUNCTUATE).split("\n")


def plain_number(text: str) -> str:
    """A whole number without its point or exponent. Anything else stays as it is.

    >>> [plain_number(text) for text in ("3.0", "1.10e+01", "007", "2.5", "a")]
    ['3', '11', '007', '2.5', 'a']
    """
    if text.lstrip("-").isdigit() or text.isalpha() or len(text) > 40 or not is_number(text):
        return text
    value = Decimal(text)
    return str(int(value)) if value == int(value) else text


def respell(corpus: Corpus, symbols: list[str]) -> Corpus:
    """The corpus with a new spelling for each symbol. Symbols spelt alike become one."""
    if tuple(symbols) == corpus.symbols:
        return corpus
    table, ids = intern(symbols)
    return Corpus.from_arrays(table, ids[corpus.tokens], corpus.offsets, corpus.origin)


def expand(corpus: Corpus, spellings: Sequence[Sequence[str]]) -> Corpus:
    """The corpus with each symbol replaced by its entry of `spellings`."""
    table = Corpus.from_messages(spellings)
    positions, offsets = gather(table.offsets, corpus.tokens.astype(np.int64))
    return Corpus(table.symbols, table.tokens[positions], offsets[corpus.offsets], corpus.origin)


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


def repeat_rows(distinct: Corpus, rows: Ids, origin: Origin | None) -> Corpus:
    """Like `Corpus.take` for rows that use every symbol, in a fraction of the memory."""
    offsets = offsets_of(distinct.lengths[rows])
    tokens = np.empty(offsets[-1], dtype=np.int32)
    for first, last in batches(offsets, _BATCH // 16):
        positions, _ = gather(distinct.offsets, rows[first:last].astype(np.int64))
        tokens[offsets[first] : offsets[last]] = distinct.tokens[positions]
    return Corpus(distinct.symbols, tokens, offsets, origin)
