"""The one reader and writer of CSV, and tables as spreadsheets and pandas save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.cells import INDEX_NAMES, MESSAGE_NAMES, fold, symbol_columns
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.notation import is_number_list
from egi_cli.formats.files import Text

MEANING_NAMES = ("meaning", "meanings", "labels", "label", "sender_input")
"""What a column of meanings is usually called, the likeliest first."""
MAX_TITLE_ROWS = 10
SAMPLE_ROWS = 200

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


def read_rows(text: Text, separator: str, *, padded: bool = False) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, each with its first line. If `padded`, spaces surround cells."""
    csv.field_size_limit(1 << 30)
    lines = (line.rstrip(" " * padded) + "\n" for line in text.lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    number = 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip() or row == [""]):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise EgiError(
            f"{text.name}:{number}: a quote is misplaced or never closed, so this is not CSV"
        ) from error


def format_rows(rows: Iterable[Iterable[object]], *, quote_all: bool = False) -> str:
    """CSV with commas. Guarding text that a spreadsheet might run is left to the caller."""
    text = io.StringIO()
    writer = csv.writer(
        text, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows(rows)
    return text.getvalue()


def find_separator(lines: list[str]) -> str | None:
    """The one that most lines have outside quotes. Cells often hold commas, so those lose ties."""
    sample = [line for line in lines[:SAMPLE_ROWS] if line.strip()]
    bare = re.sub(r'"[^"]*("|$)', "x", "\n".join(sample)).split("\n")
    votes = {mark: sum(mark in line.strip(" ") for line in bare) for mark in "\t;,"}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def parse_sheet(text: Text, header: bool | None = None, names: Collection[str] = ()) -> Sheet:
    """Read a table. Unless `header` says, the cells must show if it has one, perhaps of `names`."""
    separator = find_separator(text.lines)
    numbers = []
    rows: list[Row] = []
    for number, row in read_rows(text, separator or ",", padded=True):
        if row != [""] or (rows and not separator):  # in one column, `""` is an empty cell
            numbers.append(number)
            rows.append(row)
    if not rows:
        raise EgiError(f"{text.name}: there are no rows in it")
    top, headed = _find_top(rows[:SAMPLE_ROWS], header, {*map(fold, names)})
    if headed is None:
        raise EgiError(
            f"{text.name}:{numbers[0]}: {quote((separator or '').join(rows[0]))} could be a header"
            " or a row; give --header or --no-header, and choose the messages with --column"
        )
    skipped = [f"the title above line {numbers[top]}"] if top else []
    written = rows[top]
    head = [name.strip() for name in written] if headed else None
    numbers, rows = numbers[top + headed :], rows[top + headed :]
    if head and len(head) > 1 and written in rows and _names_columns(head, rows, written):
        skipped.append(f"repeats of the header ({rows.count(written):,})")
        numbers = [number for number, row in zip(numbers, rows, strict=True) if row != written]
        rows = [row for row in rows if row != written]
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
    indexed = bool(head and len(head) > 1 and head[0] in INDEX_NAMES)
    skipped += ["the index column"] * indexed
    lines = np.array(numbers, dtype=np.int64)
    return Sheet(head and head[indexed:], columns[indexed:], lines, skipped, indexed)


def has_header(rows: list[Row]) -> bool | None:
    """Whether the first row names the columns; None where it could as well be data."""
    top, below = rows[0], rows[1:]
    if any(map(is_number_list, top)):
        return None if is_pandas_header(rows) else False
    if not {*MESSAGE_NAMES, *MEANING_NAMES}.isdisjoint(map(fold, top)):
        return True
    symbols = set(" ".join(chain.from_iterable(below)).split())
    words = " ".join(top).split()
    if 2 * sum(word in symbols for word in words) > len(words) or not below:
        return False
    columns = islice(zip_longest(*below, fillvalue=""), len(top))
    if any(any(c) and all(is_number_list(cell) or not cell for cell in c) for c in columns):
        return None if max(map(len, words)) == 1 and not symbols.isdisjoint(words) else True
    return False if max(map(len, words)) == 1 else None


def has_index(rows: Sequence[Sequence[str]]) -> bool:
    """Whether enough rows begin with numbers that count up from 0 or 1 to seem numbered."""
    cells = [row[0] for row in rows[not rows[0][0] :]]
    if len(cells) < 10 and rows[0][0]:
        return False
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def is_pandas_header(rows: list[Row]) -> bool:
    """Whether the first row is `0,1,2,…`, and too unlikely as a first message."""
    top = [cell.strip() for cell in rows[0]]
    convincing = len(rows) > (1 if len(top) >= 5 else 50) and len(top) >= 3
    return convincing and top == list(map(str, range(len(top))))


def _names_columns(head: Row, rows: list[Row], written: Row) -> bool:
    """Whether a row that equals the header, as in files joined by `cat`, cannot be data."""
    others = [row for row in rows[:SAMPLE_ROWS] if row != written]
    return not any(map(is_number_list, head)) and has_header([head, *others]) is not False


def _find_top(rows: list[Row], header: bool | None, wanted: set[str]) -> tuple[int, bool | None]:
    """The first row below any titles, and whether it is a header. Titles stand above headers."""
    if header is False:
        return 0, False
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    numeric = [any(map(is_number_list, row)) for row in rows[: MAX_TITLE_ROWS + 1]]
    names = wanted if header else {*wanted, *MESSAGE_NAMES}
    for top, row in enumerate(rows[: len(numeric)]):
        if filled[top] >= min(usual, 2) and not numeric[top] and names & {*map(fold, row)}:
            return top, True
    for top, row in enumerate(rows[: len(numeric)]):
        if not row[0].strip() and filled[top] >= max(usual - 1, 1):
            below = [other[0].strip() for other in rows[top + 1 :]]
            if all(below) and len(set(below)) == len(below):  # pandas' index has no name
                return top, True
        if filled[top] >= usual or is_number_list(row[0]):
            found = has_header(rows[top:])
            if header:  # above numbers, a header may be narrower than its table
                return top - (top > 0 and numeric[top] and row[0].strip() != "0"), True
            if found or not top:
                return top, found
            break
    return 0, header or (None if has_header(rows) is not False else False)


def _refuse_ragged(name: str, header: Row, rows: list[Row], numbers: list[int]) -> None:
    """Only a series of columns, with a symbol in each, may end early."""
    named = max(i for i, cell in enumerate(header) if cell) + 1
    series = symbol_columns(header)
    fewest = min(series) + 1 if named - 1 in series else named
    for number, row in zip(numbers, rows, strict=True):
        if len(row) < fewest or (len(row) > named and "".join(row[named:]).strip()):
            raise EgiError(
                f"{name}:{number}: this row has {len(row)} cell{'s' * (len(row) > 1)} and the"
                f" header has {named}; mend or delete it, and quote cells that hold the separator"
            )
