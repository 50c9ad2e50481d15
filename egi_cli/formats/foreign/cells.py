"""The cells of chosen columns as messages, which may be empty, or as attributes."""

import ast
import json
import logging
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import offsets_of
from egi_cli.core.corpus import Corpus, Origin, intern
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats import doubts, notation
from egi_cli.formats.foreign.table import Column, Table

log = logging.getLogger(__name__)


def messages_of(table: Table, columns: Sequence[Column]) -> Corpus:
    """A message for each row: the symbols of the columns, side by side."""
    rows = count_rows(table, columns)
    origin = None if table.lines is None else Origin(table.name, table.lines)
    parts = [_symbols(table, column, origin, several=len(columns) > 1) for column in columns]
    if len(parts) == 1:
        return parts[0]
    cells = Corpus.concatenate(parts).take(np.arange(rows * len(parts)).reshape(-1, rows).T.ravel())
    return Corpus(cells.symbols, cells.tokens, cells.offsets[:: len(parts)].copy(), origin)


def attributes_of(table: Table, column: Column) -> dict[str, list[str]]:
    """A column's values as text. Where every cell is a vector, each component is an attribute."""
    name, cells = column.name.partition(":")[0], column.cells
    if isinstance(cells, np.ndarray) and cells.ndim < 3 and cells.dtype.kind in "iuf":
        cells = cells.tolist()
    if isinstance(cells, list) and all(isinstance(cell, list) for cell in cells):
        vectors = [list(map(_spell, cell)) for cell in cells]
    elif isinstance(cells, list) or (isinstance(cells, np.ndarray) and cells.ndim == 1):
        return split_vectors(name, [_spell(cell) for cell in list(cells)])
    else:
        vectors = list(map(list, _symbols(table, column, None, several=False)))
    return _components(name, vectors) or {name: list(map(" ".join, vectors))}


def split_vectors(name: str, cells: list[str]) -> dict[str, list[str]]:
    """An attribute for each component if the cells are like `2,4,1`, and else just one."""
    distinct, ids = intern(cells)
    if all(map(notation.is_number_list, distinct)):
        vectors = [text.split() for text in notation.unpunctuate([*map(_one_line, distinct)])]
        return _components(name, [vectors[i] for i in ids.tolist()]) or {name: cells}
    return {name: cells}


def count_rows(table: Table, columns: Sequence[Column]) -> int:
    first = columns[0]
    for column in columns:
        if len(column.cells) != len(first.cells):
            raise EgiError(
                f"{table.name}: {quote(first.name)} has {len(first.cells):,} rows"
                f" but {quote(column.name)} has {len(column.cells):,}"
            )
    return len(first.cells)


def _components(name: str, vectors: list[list[str]]) -> dict[str, list[str]]:
    if len(set(map(len, vectors))) > 1:
        return {}
    parts = [list(part) for part in zip(*vectors, strict=True)]
    return {f"{name}_{i}" if len(parts) > 1 else name: p for i, p in enumerate(parts, 1)}


def _symbols(table: Table, column: Column, origin: Origin | None, several: bool) -> Corpus:
    cells = column.cells
    if isinstance(cells, Corpus):
        return cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return _from_array(cells, f"{table.name}: {quote(column.name)}")
    values = cells if isinstance(cells, list) else cells.astype(str).tolist()
    if all(isinstance(value, str) or value is None for value in values):
        return _from_texts([v or "" for v in values], table, origin, table.as_is or several)
    return _from_lists(values, table.name, origin)


def _from_texts(texts: list[str], table: Table, origin: Origin | None, whole: bool) -> Corpus:
    """Split each text. Unless `whole`, commas and brackets may stand between the symbols."""
    distinct, ids = intern(texts)
    distinct = list(map(_one_line, distinct))
    numbers = notation.Survey([], 0) if table.as_is else notation.survey(distinct)
    if doubt := doubts.doubt_strays(distinct, numbers):
        row = int(np.argmax(ids == doubt.line))
        raise doubt.error(table.name, int(origin.lines[row]) if origin else None)
    if numbers.needs_respelling:
        distinct = notation.unpunctuate(distinct)
    elif numbers.strays and not whole:
        if lists := _python_lists(distinct):
            return _from_lists([lists[i] for i in ids.tolist()], table.name, origin)
        distinct = _split_at_commas(distinct)
    corpus = Corpus.from_arrays(*notation.tokenise(distinct))
    if numbers.needs_respelling:
        corpus = notation.respell(corpus, list(map(notation.plain_number, corpus.symbols)))
    return notation.repeat_rows(corpus, ids, origin)


def _one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\0", " ")


def _python_lists(texts: list[str]) -> list[Any] | None:
    """The values, if all the texts are like `['a', 'b']`. `literal_eval` runs no code."""
    if all(re.match(r"""\s*([\[(]\s*['"\]]|$)""", text) for text in texts):
        failures = SyntaxError, ValueError, TypeError, RecursionError
        with suppress(*failures), warnings.catch_warnings(action="ignore"):
            # NumPy prints no commas between strings, and Python would join them.
            return [ast.literal_eval(text.strip().replace("' '", "', '") or "[]") for text in texts]
    return None


def _split_at_commas(texts: list[str]) -> list[str]:
    """Turn `[a, b]` or `a,b` into `a b`, if all the texts are written so."""
    if all(re.fullmatch(r"\s*(\[.*\]\s*)?", text) for text in texts) and "," in "".join(texts):
        return [text.strip()[1:-1].replace(",", " ") for text in texts]
    for mark in ",;":
        pattern = re.compile(rf"\s*(?:[^\s{mark}]++(?:{mark} ?[^\s{mark}]++)*+)?\s*")
        if 2 * sum(mark in text for text in texts) > len(texts) and all(
            map(pattern.fullmatch, texts)
        ):
            return [text.replace(mark, " ") for text in texts]
    return texts


def _from_lists(values: list[Any], name: str, origin: Origin | None) -> Corpus:
    """Messages that are lists of numbers, of strings or of one-hot vectors, or lone numbers."""
    rows = [v if isinstance(v, list | tuple) else _spell(v).split() for v in values]
    items, offsets = list(chain.from_iterable(rows)), offsets_of(list(map(len, rows)))
    if items and all(isinstance(item, list) for item in items):
        with suppress(ValueError, TypeError, OverflowError):
            vectors = _from_array(np.array(items, dtype=float)[:, None], name)
            return Corpus(vectors.symbols, vectors.tokens, vectors.offsets[offsets], origin)
    symbols, tokens = intern([str(i) if type(i) is int else _spell(i) for i in items])
    corpus = Corpus.from_arrays(symbols, tokens, offsets, origin)
    for position, item in enumerate(items):
        if type(item) not in (int, float) and not (
            isinstance(item, str) and item.split() == [item]
        ):
            row = int(np.searchsorted(offsets, position, side="right")) - 1
            place = corpus.locate(row) if origin else f"{name}: message {row + 1}"
            raise EgiError(
                f"{place}: {quote(_spell(item) or 'null')} is not a symbol,"
                " which is a number or a string without white space"
            )
    return corpus


def _spell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _from_array(array: NDArray[Any], name: str) -> Corpus:
    """Integers as (messages, length), or one-hot vectors as (messages, length, symbols)."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.ndim > 3 or not array.size:
        raise EgiError(f"{name}: an array of shape {array.shape} does not hold messages")
    if array.ndim == 3:
        filled = _filled_vectors(array, name)
        values, lengths = array.argmax(axis=2)[filled], filled.sum(axis=1)
    else:
        values, lengths = array.ravel(), np.full(len(array), array[0].size)
    values = values.astype(np.uint8) if values.dtype == bool else values
    distinct = np.unique(values)
    symbols = [_spell(value) for value in distinct.tolist()]
    return Corpus.from_arrays(symbols, np.searchsorted(distinct, values), offsets_of(lengths))


def _filled_vectors(array: NDArray[Any], name: str) -> NDArray[np.bool_]:
    """Which vectors stand for a symbol. The others are all zero, which is padding."""
    sums = array.sum(axis=2, dtype=np.float64)
    if array.min() < 0 or not np.all((sums == 0) | (abs(sums - 1) < 0.02)):
        raise EgiError(
            f"{name}: an array of shape {array.shape} should hold a one-hot vector for each"
            " symbol, and this does not; save integers of shape (messages, length)"
        )
    if np.any(array.max(axis=2)[sums > 0] < 0.99):
        log.warning("the vectors are probabilities, not one-hot; took the likeliest symbol of each")
    return sums > 0
