"""CSV and TSV as spreadsheets and pandas save them: any of three separators, titles, an index."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.errors import EgiError
from egi_cli.formats.files import Text
from egi_cli.formats.notation import is_number_list

MESSAGE_NAMES = ("message", "messages", "msg", "msgs", "utterance", "utterances")
"""Names that mark the column of messages."""
MAX_TITLE_ROWS = 10
_SAMPLE_ROWS = 200

Row = list[str]


class Sheet(NamedTuple):
    """A table's cells by column, without titles, empty rows, or an unnamed index column."""

    header: Row | None
    columns: list[list[str]]
    lines: Indices
    skipped: list[str]
    """What was left out, in words."""
    has_index: bool
    """Whether the file has one more column, at the left, which only numbers the rows."""


def parse_sheet(text: Text, header: bool | None = None, names: Collection[str] = ()) -> Sheet:
    """Read a table. Unless `header` says, decide whether it has one; `names` may be in it."""
    numbers, rows = [], []
    for number, row in _rows(text, _separator(text.lines)):
        numbers.append(number)
        rows.append(row)
    if not rows:
        raise EgiError(f"{text.name}: there are no rows in it")
    expected = {*map(fold, names), *(() if header else MESSAGE_NAMES)}
    top, headed = _find_top(rows[:_SAMPLE_ROWS], header, expected)
    skipped = [f"the title above line {numbers[top]}"] if top else []
    head = [name.strip() for name in rows[top]] if headed else None
    numbers, rows = numbers[top + headed :], rows[top + headed :]
    if not rows:
        raise EgiError(f"{text.name}: there are no rows below its header")
    if head:
        _refuse_ragged(text.name, head, rows, numbers)
    width = len(head) if head else max(map(len, rows))
    if min(map(len, rows)) < width:
        rows = [row + [""] * (width - len(row)) for row in rows]
    columns = [[row[i].strip() for row in rows] for i in range(width)]
    while not any(columns[-1]) and not (head and head[-1]):
        columns.pop()
        head = head and head[:-1]
    has_index = len(columns) > 1 and (_is_index_name(head[0]) if head else is_running(columns[0]))
    if has_index:
        skipped.append("the index column")
    lines = np.array(numbers, dtype=np.int64)
    return Sheet(head and head[has_index:], columns[has_index:], lines, skipped, has_index)


def fold(name: str) -> str:
    """A column's name, for comparing."""
    return name.strip().casefold()


def numbered_columns(header: Row) -> list[int]:
    """The longest series of names that differ only by a number, such as `s1`, `s2`, in order."""
    stems = [re.sub(r"[0-9]+", "#", fold(name)) for name in header]
    stem, size = next(iter(Counter(stem for stem in stems if "#" in stem).most_common(1)), ("", 0))
    series = [i for i in range(len(header)) if size > 1 and stems[i] == stem]
    return sorted(series, key=lambda i: (len(header[i]), fold(header[i])))


def is_running(cells: list[str]) -> bool:
    """Whether there are enough cells, counting up from 0 or 1, to be sure that they number rows."""
    if len(cells) < 10 or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def is_pandas_header(row: Row, rows_below: int) -> bool:
    """Whether this is `0,1,2,…`, and too unlikely as a first message."""
    convincing = len(row) >= 5 or (len(row) >= 3 and rows_below >= 50)
    return convincing and rows_below > 0 and _counts_from_zero(row)


def _counts_from_zero(row: Row) -> bool:
    return [cell.strip() for cell in row] == list(map(str, range(len(row))))


def _is_index_name(name: str) -> bool:
    return name in ("", "Unnamed: 0")


def _separator(lines: list[str]) -> str:
    """The one that most lines have outside quotes. Cells often hold commas, so those lose ties."""
    sample = [line for line in lines[:_SAMPLE_ROWS] if line.strip()]
    bare = re.sub(r'"[^"]*"', "x", "\n".join(sample)).split("\n")
    votes = {mark: sum(mark in line.strip(" ") for line in bare) for mark in "\t;,"}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ","


def _rows(text: Text, separator: str) -> Iterator[tuple[int, Row]]:
    """The rows that hold anything, each with the line on which it starts."""
    csv.field_size_limit(1 << 30)
    lines = (line.rstrip(" ") + "\n" for line in text.lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise EgiError(f"{text.name}:{number}: a quote is misplaced or never closed") from error


def _find_top(rows: list[Row], header: bool | None, names: set[str]) -> tuple[int, bool]:
    """The first row below any titles, and whether it is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    numeric = [any(map(is_number_list, row)) for row in rows]
    tops = range(min(len(rows), MAX_TITLE_ROWS + 1))
    if header is False:
        return 0, False
    for top in tops:
        if filled[top] >= min(usual, 2) and not numeric[top] and names & {*map(fold, rows[top])}:
            return top, True
    # A title is narrower than the table. A short first message is too, but its symbols recur.
    symbols = Counter(chain.from_iterable(" ".join(row).split() for row in rows))
    unique = [all(symbols[word] == 1 for word in " ".join(row).split()[:1]) for row in rows]
    for top in tops:
        row = rows[top]
        indexed = not row[0].strip() and len(row) > 1 and all(r[0].strip() for r in rows[top + 1 :])
        if indexed and filled[top] >= usual - 1:
            return top, True
        if header and top and numeric[top] and filled[top] >= usual and not _counts_from_zero(row):
            return top - 1, True
        worded = not is_number_list(row[0]) and (unique[top] or header or numeric[-1])
        if filled[top] >= usual or not worded:
            return top, header or _is_header(row, rows[top + 1 :])
    return 0, bool(header)


def _is_header(row: Row, below: list[Row]) -> bool:
    if any(map(is_number_list, row)):
        return is_pandas_header(row, len(below)) and all(len(r) == len(row) for r in below)
    if not below:
        return len(numbered_columns(row)) == len(row)
    columns = islice(zip_longest(*below, fillvalue=""), len(row))
    if any(any(c) and all(is_number_list(cell) or not cell for cell in c) for c in columns):
        return True
    symbols = set(" ".join(chain.from_iterable(below)).split())
    names = " ".join(row).split()
    return symbols.isdisjoint(names) and max(map(len, names)) > 1


def _refuse_ragged(name: str, header: Row, rows: list[Row], numbers: list[int]) -> None:
    """Only a series of columns, with a symbol in each, may end early."""
    named = max(i for i, cell in enumerate(header) if cell) + 1
    series = numbered_columns(header)
    fewest = min(series) + 1 if named - 1 in series else named
    for number, row in zip(numbers, rows, strict=True):
        if len(row) < fewest or (len(row) > named and "".join(row[named:]).strip()):
            raise EgiError(
                f"{name}:{number}: this row has {len(row)} cell{'s' * (len(row) > 1)} and the"
                f" header has {named}; mend or delete it, and quote cells that hold the separator"
            )
