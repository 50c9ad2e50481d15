"""Lexicons: a version line, then JSON lines for the language, its attributes and its entries."""

import json
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from egi_cli.core.errors import EgiError, quote
from egi_cli.core.lexicon import MAX_ATTRIBUTES, Attribute, Entry, Lexicon
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.formats.files import FileName, has_version_line, read_text, version_line, write_text

FORMAT_VERSION = 1
_Check = Callable[[Any], bool]


def write_lexicon(lexicon: Lexicon, target: FileName) -> None:
    """Write what `translate` needs, atomically."""
    language = {
        "messages": lexicon.messages,
        "attributes": len(lexicon.attributes),
        "entries": len(lexicon.entries),
        "slips": lexicon.slips,
        "strays": lexicon.strays,
    }
    attributes = (attribute._asdict() for attribute in lexicon.attributes)
    records = [language, *attributes, *(entry._asdict() for entry in lexicon.entries)]
    lines = (f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
    write_text([version_line("lexicon", FORMAT_VERSION), "\n", *lines], target)


def read_lexicon(source: FileName) -> Lexicon:
    """Read the model that `lexicon` saved, to translate with it."""
    name, lines = read_text(source)
    filled = [(f"{name}:{number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    if not (filled and has_version_line(name, filled[0][1], "lexicon", FORMAT_VERSION)):
        raise EgiError(f"{name}:1: this is not a lexicon; `egi lexicon --model-out` writes one")
    if len(filled) == 1:
        raise EgiError(f"{name}: it is cut short after its first line")
    language = _record(*filled[1], _LANGUAGE)
    first_entry = 2 + language["attributes"]
    if len(filled) != first_entry + language["entries"]:
        raise EgiError(f"{name}: its lines do not add up to its counts; it is damaged or cut short")
    attributes = {a.name: a for a in _attributes(filled[2:first_entry], language["messages"])}
    if len(attributes) < language["attributes"]:
        raise EgiError(f"{name}: two of its attributes have the same name")
    entries = tuple(_entries(filled[first_entry:], attributes, language["strays"]))
    counts = language["messages"], language["strays"], language["slips"]
    return Lexicon(entries, tuple(attributes.values()), *counts)


def _attributes(lines: list[tuple[str, str]], messages: int) -> Iterator[Attribute]:
    for where, line in lines:
        record = _record(where, line, _ATTRIBUTE)
        attribute = Attribute(**record)._replace(cuts=tuple(record["cuts"]))
        if sum(attribute.values.values()) > messages or any(
            count > attribute.values.get(value, 0) for value, count in attribute.unsaid.items()
        ):
            raise EgiError(f"{where}: the counts of {quote(attribute.name)} do not add up")
        yield attribute


def _entries(
    lines: list[tuple[str, str]], attributes: dict[str, Attribute], symbols: dict[str, int]
) -> Iterator[Entry]:
    for where, line in lines:
        record = _record(where, line, _ENTRY)
        entry = Entry(**record)._replace(form=tuple(record["form"]))
        unknown = [symbol for symbol in entry.form if symbol not in symbols] + [
            f"{name}={value}"
            for name, value in entry.meaning.items()
            if name not in attributes or value not in attributes[name].values
        ]
        if unknown:
            raise EgiError(f"{where}: {quote(unknown[0])} is not listed above the entries")
        if entry.at_position > entry.count:
            raise EgiError(f"{where}: 'at_position' is more than 'count'")
        yield entry


def _record(where: str, line: str, checks: dict[str, _Check]) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise EgiError(f"{where}: this is not a JSON object; the lexicon is damaged or cut short")
    for key, check in checks.items():
        if key not in record or not check(record[key]):
            raise EgiError(f"{where}: {key!r} is missing or has a wrong value")
    return {key: record[key] for key in checks}


def _whole(least: int = 0, most: int = 10**12) -> _Check:
    return lambda value: type(value) is int and least <= value <= most


def _number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1.8e308


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _list_of(check: _Check, least: int = 0) -> _Check:
    return lambda value: isinstance(value, list) and least <= len(value) and all(map(check, value))


def _table_of(check: _Check, least: int = 0) -> _Check:
    return lambda value: isinstance(value, dict) and _list_of(check, least)(list(value.values()))


_LANGUAGE: dict[str, _Check] = {
    "messages": _whole(1),
    "attributes": _whole(1, MAX_ATTRIBUTES),
    "entries": _whole(),
    "slips": _whole(),
    "strays": lambda v: _table_of(_whole(), 1)(v) and all(s.split() == [s] for s in v),
}
_ATTRIBUTE: dict[str, _Check] = {
    "name": _text,
    "values": _table_of(_whole(1)),
    "unsaid": _table_of(_whole(1)),
    "again": _whole(),
    "after": _table_of(_whole()),
    "positions": _list_of(_whole()),
    "cuts": lambda v: _list_of(_number)(v) and all(a < b for a, b in pairwise(v)),
}
_ENTRY: dict[str, _Check] = {
    "form": _list_of(_text, 1),
    "meaning": _table_of(_text, 1),
    "count": _whole(1),
    "occasions": _whole(1),
    "position": _whole(0, MAX_CHART_LENGTH),
    "at_position": _whole(),
    "precision": lambda value: value is None or _number(value),
    "p": _number,
    "reliable": lambda value: isinstance(value, bool),
}
