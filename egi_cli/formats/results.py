"""Rows of figures, as JSON lines or CSV. Files of either kind can be joined with `cat`."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.delimited import format_rows, read_rows
from egi_cli.formats.escapes import guard_formula, unguard_formula
from egi_cli.formats.files import FileName, Text, read_text, write_text

Row = dict[str, Any]
"""Keys to numbers, text, None, or lists and dicts of those."""

_TEXT_KEYS = ("name", "signature", "input", "group", "measure")  # even if they look like numbers
_MISSING = ("", "na", "n/a", "nan", "inf", "-inf")
_FORMATTED_NUMBER = re.compile(r"[-+]?\d[\d.,\s]*%?")
_SUMMARIES = ("total", "sum", "mean", "average")
_HEADER_KEYS = {"name", "signature"}  # a record that holds these is a header


def write_results(rows: Sequence[Mapping[str, Any]], target: FileName, kind: str = "csv") -> None:
    """Write rows as `csv` or `json`."""
    write_text([{"csv": format_csv, "json": format_json}[kind](rows)], target)


def format_json(rows: Sequence[Mapping[str, Any]]) -> str:
    """One object a line, so that a single row is a JSON document."""
    return "".join(f"{_dump(_plain(row))}\n" for row in rows)


def format_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """A header and the rows. None is an empty cell, and lists and dicts are JSON.

    >>> print(format_csv([{"name": "=1", "gdl": -2.5, "depths": {1: 3}, "total_dl": None}]), end="")
    name,gdl,depths,total_dl
    '=1,-2.5,"{""1"": 3}",
    """
    keys = list(dict.fromkeys(key for row in rows for key in row))
    cells = ([_format_cell(_plain(row.get(key))) for key in keys] for row in rows)
    return format_rows([list(map(_format_cell, keys)), *cells])


def read_results(source: FileName, *, conditions: Collection[str] = ()) -> list[Row]:
    """Read rows of either kind. A CSV header may come again, even with other columns.

    Only the columns named as `conditions` may mix numbers and text, such as `8` and `none`.
    """
    text = read_text(source)
    if re.fullmatch("sep=.", text.lines[0]):  # for Excel
        text.lines[0] = ""
    first = next((line.strip() for line in text.lines if line.strip()), "")
    if first.startswith(("{", "[")):
        rows = list(_read_json(text))
    else:
        numbered = dict(_read_csv(text, delimiter=max(",;\t", key=first.count)))
        _refuse_edits(text.name, numbered, {name.casefold() for name in conditions})
        rows = list(numbered.values())
    if not rows:
        raise EgiError(f"{text.name}: there are no results in it; see `egi evaluate --format csv`")
    return rows


def _plain(value: Any) -> Any:
    """A value that strict JSON can hold: no NumPy types, and None for what is not finite."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        return guard_formula(value)
    return "" if value is None else _dump(value)


def _parse_cell(key: str, cell: str) -> Any:
    text = unguard_formula(cell)
    if text != cell or key in _TEXT_KEYS:
        return text or None
    try:
        return _plain(json.loads(cell))
    except (ValueError, RecursionError):
        return None if cell.strip().lower() in _MISSING else cell.strip()


def _read_json(text: Text) -> Iterator[Row]:
    """Objects, or arrays of them, one after another and laid out in any way."""
    joined, decoder, end = "\n".join(text.lines), json.JSONDecoder(), 0
    while start := re.compile(r"\S").search(joined, end):
        try:
            value, end = decoder.raw_decode(joined, start.start())
        except (ValueError, RecursionError):
            value = None
        rows = value if isinstance(value, list) else [value]
        if not all(isinstance(row, dict) for row in rows):
            line = joined.count("\n", 0, start.start()) + 1
            raise EgiError(f"{text.name}:{line}: this is not a JSON object of results")
        yield from map(_plain, rows)


def _read_csv(text: Text, delimiter: str) -> Iterator[tuple[int, Row]]:
    header: list[str] = []
    for line, cells in read_rows(text, delimiter):
        names = [cell.strip() for cell in cells]
        if not header and not any(names[1:]):
            raise EgiError(
                f"{text.name}:{line}: this is not the header of a table of results;"
                " delete any title above it, or see `egi evaluate --format csv`"
            )
        if not header or names == header or _HEADER_KEYS.issubset(names):
            header = names
        elif len(cells) != len(header):
            raise EgiError(
                f"{text.name}:{line}: the row has {len(cells)} cells and its header {len(header)}"
            )
        else:
            yield line, {k: _parse_cell(k, c) for k, c in zip(header, cells, strict=True) if k}


def _refuse_edits(name: str, rows: dict[int, Row], conditions: set[str]) -> None:
    """Catch what a spreadsheet's user may have added, which would spoil a mean unnoticed."""
    numeric = {k for row in rows.values() for k, v in row.items() if isinstance(v, int | float)}
    for line, row in rows.items():
        if _sums_up(row, rows.values()):
            raise EgiError(f"{name}:{line}: this row sums up other rows; delete it")
        for key, value in row.items():
            is_text = isinstance(value, str) and key not in _TEXT_KEYS
            if is_text and key.casefold() in conditions:
                continue
            if is_text and (key in numeric or _FORMATTED_NUMBER.fullmatch(value)):
                raise EgiError(
                    f"{name}:{line}: {quote(value)} under {quote(key)} is not a plain number"
                    " such as 1234.5; mend it, or give --by if the column holds conditions"
                )


def _sums_up(row: Row, rows: Iterable[Row]) -> bool:
    """Whether a row called `total` or so lacks its signature, or has the sums or means."""
    if not any(isinstance(cell, str) and cell.lower() in _SUMMARIES for cell in row.values()):
        return False
    if "signature" in row:
        return row["signature"] is None
    others = [each for each in rows if each is not row]
    matches = []
    for key in (key for key, cell in row.items() if isinstance(cell, int | float)):
        values = [cell for each in others if isinstance(cell := each.get(key), int | float)]
        if len(set(values)) > 1:
            figures = sum(values), sum(values) / len(values)
            matches.append(any(math.isclose(row[key], f, rel_tol=1e-3) for f in figures))
    return bool(matches) and all(matches)
