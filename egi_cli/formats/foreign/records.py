"""JSON and JSON lines, and any nesting of lists, dictionaries and arrays, as a table."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from egi_cli.core.cells import is_one_hot, unbatch
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats.files import Text
from egi_cli.formats.foreign.table import TREE, Table


def parse_json(text: Text) -> Table:
    values = json_values(text)
    if len(values) > 1:
        return tabulate(text.name, "JSON lines", list(values.values()), list(values))
    (document,) = values.values()
    return tabulate(text.name, "JSON", [document] if _is_one_row(document) else document)


def json_values(text: Text) -> dict[int, Any]:
    """The value on each line of JSON lines, or the one value of a document, by line number."""
    numbers = [number for number, line in enumerate(text.lines, 1) if line.strip()]
    try:
        json.loads(text.lines[numbers[0] - 1] if len(numbers) > 1 else "")
    except (ValueError, RecursionError):
        return {numbers[0]: _loads("\n".join(text.lines), text.name, 1)}
    return {number: _loads(text.lines[number - 1], text.name, number) for number in numbers}


def tabulate(name: str, kind: str, content: Any, lines: list[int] | None = None) -> Table:
    """Columns from a list of objects or of pairs, from a dictionary of columns, or from one."""
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        rows = [dict(named_fields(row)) for row in content]
        names = dict.fromkeys(key for row in rows for key in row)
        columns: dict[str, Any] = {key: [row.get(key) for row in rows] for key in names}
    else:
        fields = named_fields(content) if isinstance(content, dict) else [("array", content)]
        columns = {key: unbatch(value) for key, value in fields if _is_column(value)}
    if not columns:
        raise EgiError(f"{name}: there is no list or array of messages in it")
    if TREE in columns:
        columns[TREE] = [_leaves(c) if isinstance(c, list) else c for c in columns[TREE]]
    elif len(columns) == 1 and _are_tuples(only := next(iter(columns.values()))):
        sides = {f"item_{i}": list(side) for i, side in enumerate(zip(*only, strict=True), 1)}
        columns = dict(named_fields(sides))
    numbers = None if lines is None else np.array(lines, dtype=np.int64)
    return Table(name, kind, list(columns), list(columns.values()), numbers)


def _are_tuples(rows: Any) -> bool:
    """Whether the rows, as pairs of a message and its meaning do, hold more than symbols."""
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        return False
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    items = [item for row in rows[:100] for item in row]
    if not any(isinstance(i, list | dict | np.ndarray) or " " in str(i) for i in items):
        return False
    with suppress(ValueError):
        return not is_one_hot(np.array(items))
    return True


def _leaves(tree: list[Any]) -> list[Any]:
    leaves: list[Any] = []
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending.extend(reversed(item))
        else:
            leaves.append(item)
    return leaves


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
    values = [value for _, value in named_fields(document)]
    lists = [value for value in values if isinstance(value, list)]
    return not any(isinstance(item, list | str) for value in lists for item in value)


def named_fields(record: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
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
    is_rows = isinstance(value, list | Corpus) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return is_rows and len(value) > 0
