"""Refusing a file of messages that could be something else. Nothing here changes a reading.

Each refusal needs a line of a certain look, and `must_be_literal` finds all such lines for the
writer to mark. So no subset of what egi wrote is refused. Keep the two in step.
"""

import enum
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Mask
from egi_cli.core.cells import MESSAGE_NAMES
from egi_cli.core.corpus import EMPTY
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.notation import LineKinds, classify, is_number, plain_number
from egi_cli.formats import delimited
from egi_cli.formats.files import STANDARD_STREAM, display_name

SIGNATURES = {
    b"\x1f\x8b": "a gzipped file",
    b"\x93NUMPY": "a NumPy array",
    b"PK\x03\x04": "an archive, such as EGG, torch and NumPy save",
    b"\x80": "a pickle, such as older EGG and torch save",
}
"""The first bytes of binary files."""

_AS_IS = "`{convert} --as-is`"
_NAME = rf"""(?i:"?(?:{"|".join(MESSAGE_NAMES)})"?)"""
_FENCE = re.compile(r"```\w*")
_RULE = re.compile(r"""\S+?\s*->\s(?:.*\[[0-9.]+(?:e-?[0-9]+)?\]|.*'\S+'.*)""")
_TREE = re.compile(r"[(\s]*\([^\s(),]+\s.*[^\s()]\)[\s)]*")
_JSON = re.compile(
    r"""[\[{\s]*"[^"]*"\s*:.*|[\[(][\[\s]*(?:"[^"]*"|'\S+')\s*[,\]'].*|"[^"]*",|[\]}],"""
    r"|\[[^\s\[\],]+,[^\[\]]*\]|\[\s*\[[\[\s]*[-\w.]+[,\]].*"
)
_ARRAY = re.compile(r"(?=.*(?:\[-?[0-9]|[0-9.]\]|[ry]\(\[))(?:tensor|array)?[-+0-9.e,\s()\[\]]+")
_THOUSANDS = r"(?<=[0-9],)[0-9]{3}(?:,[0-9]{3})*\b[^,;]"
_JOINED = re.compile(
    rf'[^\s,;][,;]+(?!{_THOUSANDS})[^\s,;]|^[,;]+\S|[0-9"][,;] +[0-9"]'
    r"|[^\s,;][,;] [0-9]+ [0-9 ]+(?:$|[,;])|^[0-9]+ [0-9 ]*[0-9][,;] "
)
_TUPLES = re.compile(r"(?:-?\d+(?:,-?\d+)++\s*+){2,}|(?:[^\W\d]\w*+(?:,[^\W\d]\w*+)++\s*+){2,}")
_HEADER = re.compile(rf"(?:.*[,;\t] *)?{_NAME}(?: *[,;\t].*)?")
_MISSING = re.compile(r"(?i)nan|#?n/?a|null|none|-?inf(inity)?|#[a-z/0]+[!?]")
_SPECIAL = re.compile(r"(?i)<.*>|\[.*\]|[bes]os|end|pad|unk")


class Format(enum.Enum):
    """What else some lines could be."""

    TABLE = enum.auto()
    TITLED = enum.auto()
    BRACKETED = enum.auto()
    TREEBANK = enum.auto()
    UNCLEAR = enum.auto()


class Ambiguity(NamedTuple):
    """Why lines are not taken as messages. In `remedy`, `{convert}` is the call for this file."""

    format: Format
    cause: str
    remedy: str
    line: int = 0
    """An index into the lines that were examined."""

    def error(self, name: str, number: int | None = None) -> EgiError:
        remedy = self.remedy.replace("{convert}", convert_call(name))
        return EgiError(f"{name}{f':{number}' if number else ''}: {self.cause}; {remedy}")


def convert_call(name: str) -> str:
    return f"egi convert {'FILE' if name == display_name(STANDARD_STREAM) else shlex.quote(name)}"


def examine_lines(lines: list[str], kinds: LineKinds) -> Ambiguity | None:
    """Look at a file's distinct lines, none of them blank, for the signs of another format."""
    first = np.flatnonzero(~kinds.literal[: delimited.SAMPLE_ROWS]).tolist()
    sample = [lines[i].strip(" ")[:10_000] for i in first]
    worded = [line.strip() for i, line in zip(first, sample, strict=True) if kinds.other[i]]
    if sample and _is_table(sample, worded) and not _is_bracketed(sample[0], worded):
        remedy = f"use `{{convert}}`, with --column to choose the messages; or {_AS_IS}"
        table = Ambiguity(Format.TABLE, "this is a table, not a message a line", remedy)
        return _other_format(sample[0], worded) or table
    if not kinds.other.any():
        return None
    other = _other_format(sample[0], worded) if worded else None
    return other or _title(lines, kinds) or _broken_lists(lines, kinds)


def examine_symbols(symbols: Sequence[str]) -> Ambiguity | None:
    """Look for numbers that are unlikely to be symbols."""
    odd = [s for s in symbols if not s.lstrip("-").isdigit() and s != EMPTY]
    missing = [symbol for symbol in odd[:20] if _MISSING.fullmatch(symbol)]
    numbers = len(symbols) - len(missing) - (EMPTY in symbols)
    if not numbers or not all(symbol in missing or is_number(symbol) for symbol in odd):
        return None
    if missing:
        options = " ".join(f"--drop={shlex.quote(symbol)}" for symbol in missing)
        remedy = f"if it is padding, use `{{convert}} {options}`; if a symbol, {_AS_IS}"
        return Ambiguity(Format.UNCLEAR, f"{quote(missing[0])} stands among the numbers", remedy)
    for symbol in odd:
        if plain_number(symbol) == symbol:
            cause = f"{quote(symbol)} is not a whole number, so these seem to be measurements"
            return Ambiguity(Format.UNCLEAR, cause, f"if they are symbols, use {_AS_IS}")
    return None


def must_be_literal(lines: list[str], symbols: Sequence[str]) -> Mask:
    """Which of these lines a reader would respell, or might refuse among any of the others."""
    kinds = classify(lines)
    marked, worded = kinds.lists | kinds.literal, np.flatnonzero(kinds.other).tolist()
    looks = _FENCE, _RULE, _TREE, _JSON, _ARRAY, _HEADER, re.compile("(?:\ufeff|PK\x03).*")
    foreign = re.compile("|".join(f"(?:{look.pattern})" for look in looks)).fullmatch
    telling = re.compile(rf'[\[\]()"`\ufeff\x03]|->|[,;].|.[,;]|^{_NAME}$').search
    if suspects := set(filter(telling, symbols)):  # each of the looks takes such a symbol
        rows = [i for i in worded if not suspects.isdisjoint(lines[i].split())]
        cut = (lines[i][:10_000].strip() for i in rows)
        marked[rows] = [bool(foreign(line)) or _is_row(line) for line in cut]
    missing = set(filter(_MISSING.fullmatch, symbols))
    if missing and any(symbol.lstrip("-")[:1].isdigit() for symbol in symbols):
        marked |= [not missing.isdisjoint(s := line.split()) and _numeric(s) for line in lines]
    # A title takes both a line of words and lines of numbers; marking the fewer is enough.
    numbers = _numbers(lines, kinds) & ~marked
    if numbers.any():
        titles = np.zeros_like(marked)
        titles[worded] = [_is_title(lines[i]) for i in worded]
        marked |= min(titles, numbers, key=np.count_nonzero)
    return marked


def _numeric(words: list[str]) -> bool:
    return all(w == EMPTY or w.lstrip("-")[:1].isdigit() or _MISSING.fullmatch(w) for w in words)


def _other_format(top: str, worded: list[str]) -> Ambiguity | None:
    top = top.lstrip()
    if worded and _FENCE.fullmatch(top):
        remedy = f"delete it and the one at the end; if it is a message, use {_AS_IS}"
        return Ambiguity(Format.UNCLEAR, "this line is a Markdown code fence", remedy)
    rules = [line for line in worded if not line.startswith(("#", "%start"))]
    if 2 * sum("->" in line for line in rules) > len(rules) and any(map(_RULE.fullmatch, rules)):
        remedy = f"`egi sample` draws messages from it; if these are messages, use {_AS_IS}"
        return Ambiguity(Format.UNCLEAR, "this is a grammar", remedy)
    opened = 2 * sum(line.startswith("(") for line in worded) >= len(worded)
    if top.startswith("(") and opened and any(map(_TREE.fullmatch, worded)):
        remedy = f"`{{convert}}` gives its leaves; if the brackets are symbols, use {_AS_IS}"
        return Ambiguity(Format.TREEBANK, "this is a treebank", remedy)
    return _bracketed() if _is_bracketed(top, worded) else None


def _is_bracketed(top: str, worded: list[str]) -> bool:
    if top.lstrip().startswith(("[", "{", "(", "//")) and any(map(_JSON.fullmatch, worded)):
        return not any("\t" in line for line in worded)
    return any("\t" not in line and _ARRAY.fullmatch(line) for line in worded[:2])


def _bracketed() -> Ambiguity:
    remedy = f"`{{convert}}` reads it; if the brackets are symbols, use {_AS_IS}"
    return Ambiguity(Format.BRACKETED, "this is JSON, or lists as Python prints them", remedy)


def _is_table(sample: list[str], worded: list[str]) -> bool:
    tops = worded[: delimited.MAX_TITLE_ROWS + 1]
    if len(sample) > 1 and any(_HEADER.fullmatch(s) and re.search("[,;\t]", s) for s in tops):
        return True
    tabbed = [line.split("\t") for line in sample if "\t" in line.strip()]
    if 2 * len(tabbed) > len(sample):
        spaced = 2 * sum(any(" " in cell.strip() for cell in row) for row in tabbed) > len(tabbed)
        return spaced or delimited.has_header(tabbed) is not False or delimited.has_index(tabbed)
    joined = [re.split("[,;]", line) for line in sample if _JOINED.search(line)]
    if 2 * len(joined) <= len(sample):
        return False
    if worded:
        return any(map(_is_row, worded))
    return delimited.is_pandas_header(joined) or delimited.has_index(joined)


def _is_row(line: str) -> bool:
    """Whether commas or semicolons part cells here, unlike in `1,000 dogs` and in `0,1 2,3`."""
    return bool(_JOINED.search(line) and not _TUPLES.fullmatch(line))


def _numbers(lines: list[str], kinds: LineKinds) -> Mask:
    numbers = kinds.integers | kinds.lists
    if EMPTY in lines:
        numbers[lines.index(EMPTY)] = False
    return numbers


def _title(lines: list[str], kinds: LineKinds) -> Ambiguity | None:
    """The one word `message` on top, or lines of words only above, or below, lines of numbers."""
    cause = f"{quote(lines[0].strip())} could be a title or a message"
    remedy = "`{convert} --header` leaves it out, and `{convert} --no-header` keeps it"
    if len(lines) > 1 and re.fullmatch(_NAME, lines[0].strip()):
        return Ambiguity(Format.TITLED, cause, remedy)
    numbers = _numbers(lines, kinds)
    height, worded = int(numbers.argmax()), np.flatnonzero(kinds.other).tolist()
    if height > delimited.MAX_TITLE_ROWS or len(worded) - height >= np.count_nonzero(numbers):
        return None
    titles = [i for i in worded if _is_title(lines[i])]
    if titles and titles[0] == 0 and titles[-1] < height:
        return Ambiguity(Format.TITLED, cause, remedy)
    if worded == titles == [len(lines) - 1] and len(lines) > 10:
        cause = f"{quote(lines[-1].strip())} could be a remark or a message"
        return Ambiguity(Format.UNCLEAR, cause, f"delete it, or keep it with {_AS_IS}", titles[0])
    return None


def _is_title(line: str) -> bool:
    """Whether a line among integers is words, not a message with a symbol such as `x` or `EOS`."""
    tokens = [token for token in line.split(maxsplit=50) if not _SPECIAL.fullmatch(token)]
    words = [token for token in tokens if re.search(r"[^\W\d_]\w|[-=#]{3}", token)]
    numbers = sum(map(is_number, tokens))
    if not words or is_number(tokens[0]) or _MISSING.fullmatch(words[0]):
        return False
    return not numbers or (max(map(len, words)) > 2 and len(tokens) >= 2 * numbers - 1)


def _broken_lists(lines: list[str], kinds: LineKinds) -> Ambiguity | None:
    """Some lines would lose their punctuation, and others would keep it."""
    respelt = next((i for i in np.flatnonzero(kinds.lists) if _is_respelt(lines[i])), None)
    if respelt is None:
        return None
    odd = int(kinds.other.argmax())
    if lines[0].strip() in ("[", "{"):
        return _bracketed()
    cause = (
        f"{quote(lines[odd].strip())} is not a list of numbers, as {quote(lines[respelt].strip())}"
        " seems to be"
    )
    if "[" not in lines[respelt] and re.fullmatch(r"[,;]+|\S*[^\s,;][,;]\S+", lines[odd].strip()):
        remedy = f"`{{convert}}` reads the file as a table; to keep all as typed, use {_AS_IS}"
        return Ambiguity(Format.TABLE, cause, remedy, odd)
    return Ambiguity(Format.UNCLEAR, cause, f"mend it, or keep all as typed with {_AS_IS}", odd)


def _is_respelt(line: str) -> bool:
    return not all(is_number(word) and plain_number(word) == word for word in line.split())
