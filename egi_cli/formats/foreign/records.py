"""JSON and JSON lines, and any nesting of lists, dictionaries and arrays, as a table."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from egi_cli.core.errors import EgiError
from egi_cli.formats.files import Text
from egi_cli.formats.foreign.table import Table


def parse_json(text: Text) -> Table:
    numbers = [number for number, line in enumerate(text.lines, 1) if line.strip()]
    try:
        json.loads(text.lines[numbers[0] - 1])
    except (ValueError, RecursionError):
        whole = True
    else:
        whole = len(numbers) == 1
    if not whole:
        rows = [_loads(text.lines[number - 1], text.name, number) for number in numbers]
        return tabulate(text.name, "JSON lines", rows, lines=numbers)
    document = _loads("\n".join(text.lines), text.name, 1)
    return tabulate(text.name, "JSON", [document] if _is_one_row(document) else document)


def tabulate(
    name: str,
    kind: str,
    content: Any,
    end_symbol: str | None = None,
    lines: list[int] | None = None,
) -> Table:
    """Columns from a list of objects, from a dictionary of columns, or from one column."""
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        rows = [dict(_fields(row)) for row in content]
        names = dict.fromkeys(key for row in rows for key in row)
        columns: dict[str, Any] = {key: [row.get(key) for row in rows] for key in names}
    else:
        fields = _fields(content) if isinstance(content, dict) else [("array", content)]
        columns = {key: value for key, value in fields if _is_column(value)}
    if not columns:
        raise EgiError(f"{name}: there is no list or array of messages in it")
    numbers = None if lines is None else np.array(lines, dtype=np.int64)
    return Table(name, kind, list(columns), list(columns.values()), numbers, end_symbol=end_symbol)


def _loads(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise EgiError(
            f"{name}:{line}: this is not JSON ({error.msg}, column {error.colno})"
        ) from error
    except (ValueError, RecursionError) as error:
        raise EgiError(
            f"{name}:{first_line}: this JSON is too deep, or a number too long"
        ) from error


def _is_one_row(document: Any) -> bool:
    """Whether a whole document is what one line of JSON lines would be."""
    if not isinstance(document, dict):
        return False
    values = [value for _, value in _fields(document)]
    lists = [value for value in values if isinstance(value, list)]
    return not any(isinstance(item, list | str) for value in lists for item in value)


def _fields(record: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    """The values of nested dictionaries, under dotted names."""
    pending = [(str(key), value) for key, value in reversed(record.items())]
    while pending:
        name, value = pending.pop()
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            keys = dict.fromkeys(key for row in value for key in row)
            value = {key: [row.get(key) for row in value] for key in keys}
        if not isinstance(value, dict):
            yield name, value
        elif list(value) == list(map(str, range(len(value)))):  # a column, as pandas writes it
            yield name, list(value.values())
        else:
            pending.extend((f"{name}.{key}", item) for key, item in reversed(value.items()))


def _is_column(value: Any) -> bool:
    is_rows = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return is_rows and len(value) > 0
