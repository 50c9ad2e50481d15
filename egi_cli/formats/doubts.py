"""Telling when a file that should hold messages holds something else, or could be read two ways."""

import enum
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from egi_cli.core.errors import EgiError, quote
from egi_cli.formats import delimited
from egi_cli.formats.files import STANDARD_STREAM, Text, display_name
from egi_cli.formats.notation import Survey, is_number, is_number_list, plain_number, unpunctuate

JOINER = "_"
"""Stands between the symbols of a word."""
SAMPLE_LINES = 200
_AS_IS = "`{convert} --as-is`"
_READS_IT = "`{convert}` reads it"
_MISSING = re.compile(r"(?i)nan|#?n/?a|null|none|-?inf(inity)?|#[a-z/0]+[!?]")


class Kind(enum.Enum):
    """What a file seems to be. The values of binary kinds are their first bytes."""

    GZIP = b"\x1f\x8b"
    NPY = b"\x93NUMPY"
    ZIP = b"PK\x03\x04"
    PICKLE = b"\x80"
    TABLE = "table"
    JSON = "json"
    LISTS = "lists"
    TREEBANK = "treebank"
    TITLED = "titled"
    UNCLEAR = "unclear"


_BINARY_KINDS = {
    Kind.GZIP: "a gzipped file",
    Kind.NPY: "a NumPy array",
    Kind.ZIP: "an archive, such as EGG, torch and NumPy save",
    Kind.PICKLE: "a pickle, such as older EGG and torch save",
}


class Doubt(NamedTuple):
    """Why lines cannot be taken as messages. In `remedy`, `{convert}` is the call for this file."""

    kind: Kind
    line: int
    """An index into the lines that were examined."""
    cause: str
    remedy: str

    def error(self, name: str, line: int | None = None) -> EgiError:
        file = "FILE" if name == display_name(STANDARD_STREAM) else shlex.quote(name)
        remedy = self.remedy.replace("{convert}", f"egi convert {file}")
        return EgiError(f"{name}{f':{line}' if line else ''}: {self.cause}; {remedy}")


def doubt_bytes(data: bytes) -> Doubt | None:
    for kind, description in _BINARY_KINDS.items():
        if data.startswith(kind.value):
            return Doubt(kind, 0, f"this is {description}, not text", _READS_IT)
    return None


def doubt_lines(lines: list[str], numbers: Survey) -> Doubt | None:
    """Examine a file's distinct lines, none of them blank, for the signs of another format."""
    sample = [line.strip(" ")[:10_000] for line in lines[:SAMPLE_LINES]]
    if not numbers.strays:
        return _table(sample) if _is_numbered_table(sample) else None
    return (
        _code_fence(sample)
        or _grammar(sample)
        or _treebank(sample)
        or _json(sample)
        or _title(sample, numbers, len(lines))
        or _lists(sample, numbers)
        or (_table(sample) if _is_table(sample, numbers) else None)
        or doubt_strays(lines, numbers)
    )


def doubt_strays(lines: list[str], numbers: Survey) -> Doubt | None:
    """A few lines that break the pattern of lists such as `3,7,11`, or a remark below integers."""
    lists = len(lines) - len(numbers.strays)
    if not 0 < len(numbers.strays) <= lists:
        return None
    line = numbers.strays[0]
    footer = line == len(lines) - 1 and lists >= 10 and _is_remark(lines[line])
    if 2 * numbers.typed <= lists and not footer:
        return None
    cause = f"{quote(lines[line].strip())} is not a list of numbers, as the other messages are"
    return Doubt(Kind.UNCLEAR, line, cause, f"mend or delete it, or keep all as typed: {_AS_IS}")


def doubt_numbers(symbols: Sequence[str]) -> Doubt | None:
    """Numbers that are unlikely to be symbols."""
    odd = [symbol for symbol in symbols if not symbol.lstrip("-").isdigit()]
    missing = [symbol for symbol in odd[:20] if _MISSING.fullmatch(symbol)]
    if len(symbols) == len(missing) or not all(s in missing or is_number(s) for s in odd):
        return None
    if missing:
        options = " ".join(f"--drop={shlex.quote(symbol)}" for symbol in missing)
        remedy = f"if it is padding, use `{{convert}} {options}`; if a symbol, {_AS_IS}"
        return Doubt(Kind.UNCLEAR, 0, f"{quote(missing[0])} stands among the numbers", remedy)
    for symbol in odd:
        if plain_number(symbol) == symbol:
            cause = f"{quote(symbol)} is not a whole number, so these seem to be measurements"
            return Doubt(Kind.UNCLEAR, 0, cause, f"if they are symbols, use {_AS_IS}")
    return None


def doubt_lone_symbols(symbols: Sequence[str]) -> Doubt | None:
    """Given that every message is one of these symbols: are they strings of characters?"""
    lengths = [1 if JOINER in symbol else len(symbol) for symbol in symbols]
    mean = sum(lengths) / len(lengths)
    spelt = all(map(str.isalpha, symbols)) and mean > 1.5
    padded = any(re.fullmatch("0[0-9]+", symbol) for symbol in symbols)
    if mean < 3 and max(lengths) < 6 and not spelt and not padded:
        return None
    cause = f"every message is a single long token, such as {quote(max(symbols, key=len))}"
    remedy = f"for a symbol per character use `{{convert}} --chars`; to keep them whole, {_AS_IS}"
    return Doubt(Kind.UNCLEAR, 0, cause, remedy)


def _code_fence(sample: list[str]) -> Doubt | None:
    if len(sample) > 1 and re.fullmatch(r"```\w*", sample[0]):
        remedy = f"delete it and the one at the end; if it is a message, use {_AS_IS}"
        return Doubt(Kind.UNCLEAR, 0, "this line is a Markdown code fence", remedy)
    return None


def _grammar(sample: list[str]) -> Doubt | None:
    rules = [line for line in sample if not line.startswith(("#", "%start"))]
    rule = re.compile(r"""\S+?\s*->\s(.*\[[0-9.]+(e-?[0-9]+)?\]|.*'\S+'.*)\s*""")
    arrows = sum("->" in line for line in rules)
    if 2 * arrows > len(rules) and any(map(rule.fullmatch, rules)):
        remedy = "`egi sample` draws messages from a grammar"
        return Doubt(Kind.UNCLEAR, 0, "this is a grammar, not messages", remedy)
    return None


def _treebank(sample: list[str]) -> Doubt | None:
    """Trees have brackets that touch their labels and leaves; brackets as symbols stand alone."""
    bracketed = sum(line.lstrip().startswith("(") for line in sample)
    if not sample[0].lstrip().startswith("(") or 2 * bracketed < len(sample):
        return None
    text = " ".join(sample)
    if re.search(r"\([^\s(),]+\s", text) and re.search(r"[^\s()]\)+(\s*\(|$)", text):
        return Doubt(
            Kind.TREEBANK, 0, "this is a treebank, not messages", "`{convert}` gives its leaves"
        )
    return None


def _json(sample: list[str]) -> Doubt | None:
    text = "\n".join(line for line in sample[:6] if not line.startswith("//")).lstrip()
    objects = re.match(r'(\[\s*)?\{\s*"[^"]*"\s*:', text)
    arrays = re.match(r'(\[\s*)+"[^"\n]*"\s*[,\]]|\[(\s*\[)+\s*([-\w.]+[,\]]|\],)', text)
    if objects or arrays or re.match(r"\[\n\s*\[\n\s*[0-9]+\n\s*\]", text):
        return Doubt(Kind.JSON, 0, "this is JSON, not a message a line", _READS_IT)
    return None


def _lists(sample: list[str], numbers: Survey) -> Doubt | None:
    """Lines such as `['a', 'b']` and `[a, b]`. Lists of numbers raise no doubt."""
    worded = [sample[line] for line in numbers.strays[: len(sample)] if line < len(sample)]
    listed = re.compile(r"""\[[^\s\[\]][^\[\]]*[^\s,],[^\[\]]*\]|[\[(]'\S+'[ ,].*[\])]|\[\w,.*\]""")
    if 2 * sum(bool(listed.fullmatch(line)) for line in worded) > len(sample):
        return Doubt(Kind.LISTS, 0, "these are lists in brackets, not plain messages", _READS_IT)
    return None


def _title(sample: list[str], numbers: Survey, total: int) -> Doubt | None:
    """Lines of words above lists of numbers, or the one word `message` above anything."""
    if total > 1 and delimited.fold(sample[0]).strip('"') in delimited.MESSAGE_NAMES:
        height = 1
    else:
        top = sample[: delimited.MAX_TITLE_ROWS + 1]
        height = next((i for i, line in enumerate(top) if is_number_list(line)), 0)
        titles = [line for line in top[:height] if line.strip(",;[] ")]
        if not titles or not _is_remark(titles[0]) or len(titles) > 3 * (total - height):
            return None
        later = len(numbers.strays) - len(titles)
        if 2 * later < total and any(_heads_columns(line, top[height]) for line in titles):
            return _table(sample)
        if later > 1 or (later and 2 * numbers.typed > total):
            return None
    cause = f"{quote(sample[0])} seems to be a header or title above the messages"
    remedy = f"`{{convert}}` leaves it out; if it is a message, use {_AS_IS}"
    return Doubt(Kind.TITLED, height, cause, remedy)


def _is_remark(line: str) -> bool:
    """Whether a line among integers is words, not a message with a rare symbol such as `<unk>`."""
    words = line.split()
    if words[0].startswith(("<", "[")) or _MISSING.fullmatch(re.split("[,;]", words[0])[0]):
        return False
    if is_number(words[0]) and 2 * sum(map(is_number, words)) >= len(words):
        return False
    return bool(re.search(r"[^\W\d_]|[-=#]{3}|^[,;\t]0", line))


def _heads_columns(header: str, row: str) -> bool:
    for mark in ",;\t":
        names, cells = header.split(mark), row.split(mark)
        if len(names) == len(cells) > 1 and names[1].strip():
            return True
    return False


def _is_numbered_table(sample: list[str]) -> bool:
    """Whether lists of numbers have pandas' numbered header or a column that counts the rows."""
    rows = [re.split(r"[,;\t]", line) for line in sample]
    if len({len(row) for row in rows}) > 1 or len(rows[0]) == 1:
        return False
    headed = "\t" not in sample[0] and delimited.is_pandas_header(rows[0], len(rows) - 1)
    indexed = rows[0][0] == "" and len(rows) > 1 and all(row[0] for row in rows[1:])
    return headed or indexed or delimited.is_running([row[0] for row in rows])


def _is_table(sample: list[str], numbers: Survey) -> bool:
    if 2 * sum(line < len(sample) for line in numbers.strays) < len(sample):
        return False
    for mark in ",;\t":
        titles = next((i for i, line in enumerate(sample) if mark in line), len(sample))
        rows = sample[titles:]
        if titles > delimited.MAX_TITLE_ROWS or 2 * len(rows) < len(sample):
            continue
        if sum(mark in row for row in rows) >= 0.8 * len(rows) and _has_cells(rows, mark):
            return True
    return False


def _has_cells(rows: list[str], mark: str) -> bool:
    """Whether `mark` separates cells here, and is not punctuation or a gap between symbols."""
    names = [delimited.fold(name).strip('"') for name in rows[0].split(mark)]
    if len(rows) > 1 and len(names) > 1 and any(n in delimited.MESSAGE_NAMES for n in names):
        return True
    if mark == "\t":
        spaced = [any(" " in cell.strip() for cell in row.split(mark)) for row in rows]
        worded = not any(map(is_number, names)) and len(rows) > 2
        numeric = [any(map(is_number_list, row.split(mark))) for row in rows]
        headed = worded and (all(numeric[1:]) or (not spaced[0] and 2 * sum(spaced) > len(rows)))
        regular = len({row.count(mark) for row in rows}) == 1
        return regular and (headed or delimited.is_running([row.split(mark)[0] for row in rows]))
    tight = re.compile(rf'[^\s{mark}]{mark}+[^\s{mark}]|[0-9"]{mark} +[0-9"]')
    return 2 * sum(bool(tight.search(row)) for row in rows) > len(rows)


def _table(sample: list[str]) -> Doubt:
    try:
        option = _likely_columns(delimited.parse_sheet(Text("", sample)))
    except EgiError:
        option = ""
    remedy = f"choose its messages, as with `{{convert}} {option}`" if option else _READS_IT
    return Doubt(Kind.TABLE, 0, "this is a table, not a message a line", remedy)


def _likely_columns(sheet: delimited.Sheet) -> str:
    """Options that pick the column called `message`, or else the one that looks most like it."""
    first = 1 + sheet.has_index
    names = sheet.header or [str(first + i) for i in range(len(sheet.columns))]
    rows = [[text.split() for text in unpunctuate(cells)] for cells in sheet.columns]
    called = [delimited.fold(name) in delimited.MESSAGE_NAMES for name in names]
    several = [any(len(row) > 1 for row in column) for column in rows]
    worded = [not all(map(is_number_list, filter(None, cells))) for cells in sheet.columns]
    variety = [len(set(cells)) for cells in sheet.columns]
    best = max(range(len(names)), key=lambda i: (called[i], several[i], worded[i], variety[i]))
    if not called[best] and not several[best]:
        if not sheet.header or delimited.numbered_columns(names):
            return ""
        if not worded[best]:
            return f"--column {first}-{first + len(names) - 1}"
    symbols = sorted({symbol for row in rows[best] for symbol in row})
    chars = symbols and not several[best] and doubt_lone_symbols(symbols)
    return f"--column {shlex.quote(names[best] or str(first + best))}{' --chars' if chars else ''}"
