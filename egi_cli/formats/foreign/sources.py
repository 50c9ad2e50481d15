"""Anything that `convert` takes, as a `Table`. The options decide how, and else the content."""

import gzip
import os
import re
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from egi_cli.core import notation
from egi_cli.core.cells import MESSAGE_NAMES, fold
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats import delimited
from egi_cli.formats.ambiguity import SIGNATURES, Ambiguity, Format
from egi_cli.formats.files import Text, decode, display_name, read_bytes
from egi_cli.formats.foreign.records import parse_json
from egi_cli.formats.foreign.table import Table
from egi_cli.formats.messages import MessageLines, read_within_limit
from egi_cli.formats.penn import without_unspoken
from egi_cli.formats.treebank import parse_treebank

PLAIN_TEXT = "text"
_NESTED = (b"[", b"{", b"(")
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")
_AROUND_ROWS = re.compile(r"(?:[\s,()\[\]]|tensor|array|\b\w+=[^)]*)*+")


@dataclass(frozen=True)
class Reading:
    """The options of `convert` that bear on how a source is read."""

    columns: Collection[str] = ()
    """Those that will be asked for."""
    header: bool | None = None
    pattern: str | None = None
    as_is: bool = False
    keep_punctuation: bool = False
    drops_rows: bool = False
    """Whether more rows than the limit on messages may come down to fewer."""


def read_table(source: Any, reading: Reading) -> Table:
    """Read a file, or a value in memory."""
    wanted = [part for name in reading.columns for part in dict.fromkeys([name, *name.split(",")])]
    is_file = isinstance(source, str | os.PathLike)
    name, data = display_name(source) if is_file else "the input", b""
    if is_file:  # JSON and trees may take many lines for a message
        data = read_bytes(source) if reading.drops_rows else read_within_limit(source, _NESTED)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name)
    if not is_file or data.startswith(tuple(SIGNATURES)):
        from egi_cli.formats.foreign.arrays import parse_arrays, tabulate_value

        if reading.pattern is not None:
            raise EgiError(f"{name}: --pattern picks messages out of text, and this is not text")
        if is_file:
            return parse_arrays(data, name, wanted)
        return tabulate_value(source, name, f"a {type(source).__name__}", wanted)
    text = decode(data, name)
    del data
    if reading.pattern is not None:
        return _matches(text, reading.pattern)
    return _read_text(text, reading, wanted)


def _gunzip(data: bytes, name: str) -> bytes:
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise EgiError(f"{name}: this gzipped file is damaged or cut short") from error


def _read_text(text: Text, reading: Reading, wanted: list[str]) -> Table:
    # With columns to choose, the first lines are enough to tell JSON from a table.
    sample = Text(text.name, text.lines[: 50 * delimited.SAMPLE_ROWS]) if wanted else text
    lines = MessageLines.of(sample, reading.as_is and not wanted)
    found, header = lines.examine(), reading.header
    kind, top = found and found.format, lines.lines.distinct[0].strip()
    if kind is Format.BRACKETED and (table := _bracketed(text, lines, bool(wanted))):
        return table
    if found and kind is Format.UNCLEAR and top.startswith("```"):
        raise lines.error(found)
    if wanted or (kind is Format.TABLE and not (header and _has_bare_title(lines))):
        return _sheet(_gaps_as_separators(text, lines) if not found else text, header, wanted)
    if kind is Format.TREEBANK:
        trees = without_unspoken(parse_treebank(text), reading.keep_punctuation)
        return Table(text.name, "the leaves of a treebank", ["leaves"], [trees.corpus], as_is=True)
    named = kind is Format.TITLED and fold(top).strip('"') in MESSAGE_NAMES
    if header or (named and header is None):
        return _below_title(text, lines, found, reading.as_is)
    if found and not (kind is Format.TITLED and header is False):
        raise lines.error(found)
    corpus = lines.messages()
    if header is None and not lines.vouched and _may_have_pandas_header(corpus):
        remedy = "`{convert} --header` leaves it out, and `{convert} --no-header` keeps it"
        raise lines.error(Ambiguity(Format.TITLED, "'0' could be a header or a message", remedy))
    return _plain(lines, corpus, [])


def _plain(lines: MessageLines, corpus: Corpus, skipped: list[str]) -> Table:
    name, _, _, numbers = lines.lines
    if blank := int(numbers[-1] - numbers[0]) + 1 - len(numbers):
        skipped = [*skipped, f"blank lines ({blank:,})"]
    return Table(name, PLAIN_TEXT, ["line"], [corpus], numbers, skipped, as_is=lines.vouched)


def _has_bare_title(lines: MessageLines) -> bool:
    """Whether lists of numbers stand below words that name no columns."""
    above = lines.lines.distinct[: lines.kinds.other.argmin()]
    return bool(above) and not any(re.search(r"[,;\t]", line.rstrip(",;\t ")) for line in above)


def _may_have_pandas_header(corpus: Corpus) -> bool:
    """pandas calls a lone column `0`. As a message, it would be the only one so short."""
    return len(corpus) > 10 and corpus[0] == ("0",) and bool(corpus.lengths[1:].min() > 1)


def _below_title(text: Text, lines: MessageLines, found: Ambiguity | None, as_is: bool) -> Table:
    """A message a line, without the first line, or the lines of words above numbers."""
    if any(line.startswith('"') for line in lines.lines.distinct) and not (
        as_is or delimited.find_separator(text.lines)
    ):
        return _sheet(text, True, ())
    top = lines.lines.distinct[0]
    is_name = fold(top) in MESSAGE_NAMES
    height = int(lines.kinds.other.argmin()) if found and not is_name else 0
    start = lines.lines.number_of(height) - 1 if height else int(lines.lines.numbers[0])
    rest = ["" if is_name and line == top else line for line in text.lines[start:]]
    below = MessageLines.of(Text(text.name, [""] * start + rest), as_is)
    if found := below.examine():
        raise below.error(found)
    return _plain(below, below.messages(), [f"the title {quote(top.strip())}"])


def _bracketed(text: Text, lines: MessageLines, has_columns: bool) -> Table | None:
    """JSON, or lists as Python, NumPy and torch print them. None if it may be a table."""
    top = lines.lines.distinct[0].lstrip()
    if re.match(r'//|[\[\s]*["{]', "".join(lines.lines.distinct[:3])):
        return parse_json(text)
    with suppress(EgiError):
        return parse_json(text)
    if has_columns:
        return None
    if re.match(r"[\[(]\s*[^-0-9\s\[\]]", top):
        cells = [lines.lines.distinct[i] for i in lines.lines.ids.tolist()]
        return Table(text.name, "lists", ["line"], [cells], lines.lines.numbers)
    return _printed_rows(text)


def _printed_rows(text: Text) -> Table:
    """The innermost lists, each of which starts a line and may be wrapped over several."""
    joined = "\n".join(text.lines)
    cells: list[str] = []
    numbers, line, end = [], 1, 0
    for row in [*_INNERMOST.finditer(joined), None]:
        gap = joined[end : row and row.start()]
        line += gap.count("\n")
        nested = gap.count("[") > 1 or (row and cells and "\n" not in gap)
        if nested or not _AROUND_ROWS.fullmatch(gap) or (row and "..." in row[1]):
            raise EgiError(
                f"{text.name}:{line}: this is not a whole list of numbers on lines of its own;"
                " mend it, pick the messages out with --pattern, or save the array itself"
            )
        if row:
            cells.append(row[0])
            numbers.append(line)
            line, end = line + row[1].count("\n"), row.end()
    return Table(text.name, "printed arrays", ["line"], [cells], np.array(numbers))


def _gaps_as_separators(text: Text, lines: MessageLines) -> Text:
    """Where nothing else separates columns, white space does, as in `numpy.savetxt`'s output."""
    sample, rows = lines.lines.distinct[: delimited.SAMPLE_ROWS], text.lines
    if lines.kinds.lists.all() and "[" in sample[0] and '"' not in sample[0]:
        rows = notation.unpunctuate(rows)
    elif any(re.search('[,;\t"]', line) for line in sample):
        return text
    return Text(text.name, ["\t".join(line.split()) for line in rows])


def _sheet(text: Text, header: bool | None, wanted: Collection[str]) -> Table:
    sheet = delimited.parse_sheet(text, header, wanted)
    return Table(
        text.name,
        "a table with a header" if sheet.header else "a table without a header",
        sheet.header or [""] * len(sheet.columns),
        list(sheet.columns),
        sheet.lines,
        sheet.skipped,
        first_number=1 + sheet.has_index,
    )


def _matches(text: Text, pattern: str) -> Table:
    """A row for each line that the pattern is found in, and a column for each of its groups."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise EgiError(f"{quote(pattern)} is not a regular expression: {error}") from error
    lines = text.lines[: -1 if text.lines[-1] == "" else None]
    found = {n: match for n, line in enumerate(lines, 1) if (match := compiled.search(line))}
    if not found:
        raise EgiError(f"{text.name}: no line matches {quote(pattern)}")
    groups = range(1, compiled.groups + 1) or range(1)
    names = {number: name for name, number in compiled.groupindex.items()}
    missed = len(lines) - len(found)
    return Table(
        text.name,
        "lines that match",
        [names.get(group, f"group_{group}") for group in groups],
        [[match[group] for match in found.values()] for group in groups],
        np.array(list(found)),
        [f"lines that do not match ({missed:,})"] * bool(missed),
    )
