"""A column of values, one for each row, as messages or as attributes.

Values in memory and the columns of other programs' files both come through here. The messages
may be empty. Neither torch nor pandas is imported: their objects are known by their methods.
"""

import ast
import json
import logging
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from egi_cli.core import notation
from egi_cli.core.arrays import offsets_of
from egi_cli.core.corpus import Corpus, intern
from egi_cli.core.errors import EgiError, quote

Cells = list[Any] | NDArray[Any] | Corpus
"""A value for each row: texts, numbers or lists; the rows of an array; or messages."""

MESSAGE_NAMES = ("message", "messages", "msg", "msgs", "utterance", "utterances")
"""What a column of messages is usually called."""
MISSING = "NA"
"""The value of an attribute whose cell is empty."""
INDEX_NAMES = ("", "Unnamed: 0")
"""What pandas calls the column that numbers the rows."""

_SYMBOL_COLUMN = re.compile(r"(?:s|sym|symbol|m|msg|message|tok|token|word|)[_ .]?([0-9]{1,9})")
_ABRIDGED = re.compile(
    r"\s*(?:tensor\(|array\()?\[\s*-?[0-9][-0-9.,\s]*\.\.\."
)  # by NumPy or torch
_PLAIN_TYPES = {int, float, str, bool, type(None)}

log = logging.getLogger(__name__)


class CellError(EgiError):
    """A row that holds no message. Callers that know its file and line say so instead."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"message {row + 1}: {problem}")
        self.row, self.problem = row, problem


def plain(value: Any) -> Any:
    """The value with NumPy's arrays for tensors and series, and lists for other sequences."""
    if hasattr(value, "detach"):
        dense = value.detach().cpu().to_dense()
        value = (dense.float() if str(dense.dtype) == "torch.bfloat16" else dense).numpy()
    elif hasattr(value, "isna") and hasattr(value, "to_numpy"):
        absent = value.isna().to_numpy()
        value = value.to_numpy(dtype=object) if absent.any() else value.to_numpy()
        value = np.where(absent, np.array(None), value) if absent.any() else value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist()) if value.dtype == object or not value.ndim else value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, str | bytes | Corpus) or not isinstance(value, Iterable):
        return value
    items = list(value)
    return items if _PLAIN_TYPES.issuperset(map(type, items)) else list(map(plain, items))


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def unbatch(cells: Cells) -> Cells:
    """A list of batches as one list of rows. A matrix of one-hot vectors is a row, not a batch."""
    if not isinstance(cells, list) or not cells:
        return cells
    if not all(isinstance(cell, np.ndarray) and cell.ndim > 1 for cell in cells):
        return cells
    if all(cell.ndim == 2 and is_one_hot(cell) for cell in cells):
        return cells
    if len({cell.shape[1:] for cell in cells}) == 1:
        return np.concatenate(cells)
    return list(chain.from_iterable(cells))


def spell(value: Any) -> str:
    """A symbol or an attribute's value as text: `3.0` is `3`, and None is nothing."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def fold(name: object) -> str:
    """A column's name, for comparing."""
    return str(name).strip().casefold()


def column_named(wanted: str, columns: Iterable[str]) -> str | None:
    """The column with this name, or else with this name in another case."""
    alike = [column for column in columns if fold(column) == fold(wanted)]
    return wanted if wanted in alike else next(iter(alike), None)


def symbol_columns(names: Sequence[object]) -> list[int]:
    """The columns, in order, if just one series is named for symbols, as `s1`, `s2` are."""
    found = {i: m for i, name in enumerate(names) if (m := _SYMBOL_COLUMN.fullmatch(fold(name)))}
    stems = {match[0][: match.start(1)] for match in found.values()}
    ordered = sorted(found, key=lambda i: int(found[i][1]))
    return ordered if len(stems) == 1 and len(found) > 1 else []


def messages_in(cells: Cells, *, as_is: bool = False, commas: bool = False) -> Corpus:
    """A message for each row.

    With `as_is`, text is only split at white space. With `commas`, texts that are all like `a,b`
    or `[a, b]` are split at the commas.
    """
    if isinstance(cells, Corpus):
        return cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return _from_array(cells)
    values = cells if isinstance(cells, list) else cells.astype(str).tolist()
    if {str, type(None)}.issuperset(map(type, values)):
        return _from_texts([value or "" for value in values], as_is, commas)
    return _from_lists(values)


def side_by_side(parts: Sequence[Corpus]) -> Corpus:
    """Each row's symbols in the first part, then those in the second, and so on."""
    if len(parts) == 1 or not len(parts[0]):
        return parts[0]
    order = np.arange(len(parts[0]) * len(parts)).reshape(len(parts), -1).T.ravel()
    cells = Corpus.concatenate(parts).take(order)
    return Corpus(cells.symbols, cells.tokens, cells.offsets[:: len(parts)].copy())


def attributes_in(name: str, cells: Cells) -> dict[str, list[str]]:
    """The attributes of a column, as text. A column of vectors has one for each component.

    One-hot vectors give the place of their 1, also where several stand side by side:

    >>> attributes_in("x", [[1, 0, 0, 0, 1], [0, 0, 1, 1, 0], [0, 1, 0, 1, 0]])
    {'x_1': ['0', '2', '1'], 'x_2': ['1', '0', '0']}
    """
    parts = _components(cells)
    return {f"{name}_{i}" if len(parts) > 1 else name: p for i, p in enumerate(parts, 1)}


def tidy_values(cells: list[str]) -> list[str]:
    """Values in which `3.0` is `3`, accents have one spelling, and an empty one is `MISSING`."""
    distinct, ids = intern(cells)
    values = [notation.plain_number(unicodedata.normalize("NFC", c.strip())) for c in distinct]
    return np.array([value or MISSING for value in values], dtype=object)[ids].tolist()


def _components(cells: Cells) -> list[list[str]]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf" and cells.size:
        return _array_components(cells)
    rows = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    if all(isinstance(row, list | tuple) for row in rows):
        with suppress(ValueError):  # rows of several lengths
            if (array := np.array(rows)).dtype.kind in "biuf" and array.size:
                return _array_components(array)
        vectors = [list(map(spell, row)) for row in rows]
        texts = list(map(" ".join, vectors))
    else:
        texts = ["" if row != row else spell(row) for row in rows]  # NaN differs from itself
        distinct, ids = intern(texts)
        if not all(map(notation.is_number_list, distinct)) or all(
            map(notation.is_number, distinct)
        ):
            return [texts]
        numbers = [line.split() for line in notation.unpunctuate(list(map(_one_line, distinct)))]
        vectors = [list(map(notation.plain_number, row)) for row in numbers]
        if len(set(map(len, vectors))) == 1 and {"0", "1"}.issuperset(chain(*vectors)):
            return _array_components(np.array(vectors).astype(np.int8)[ids])
        vectors = [vectors[i] for i in ids.tolist()]
    if len(set(map(len, vectors))) > 1 or not all(vectors):
        return [texts]
    return [list(part) for part in zip(*vectors, strict=True)]


def _array_components(array: NDArray[Any]) -> list[list[str]]:
    if array.ndim == 3 and array.shape[2] > 1 and is_one_hot(array):
        array = np.where(array.any(axis=2), array.argmax(axis=2), np.nan)
    elif (places := _one_hot_blocks(array := array.reshape(len(array), -1))) is not None:
        array = places
    parts = []
    for column in array.T:
        symbols, ids = _spell_numbers(column)
        texts = np.array(["" if text == "nan" else text for text in symbols], dtype=object)
        parts.append(texts[ids].tolist())
    return parts


def _one_hot_blocks(matrix: NDArray[Any]) -> NDArray[Any] | None:
    """If the columns part into runs that each have one 1 in every row: the places of those."""
    width = matrix.shape[1]
    if width < 2 or len(matrix) < 2 or not ((matrix == 0) | (matrix == 1)).all():
        return None
    seen = matrix.cumsum(axis=1, dtype=np.int32)
    blocks = int(seen[0, -1])
    level = np.where((seen == seen[0]).all(axis=0), seen[0], 0)  # the 1s so far, if all rows agree
    if not 0 < 2 * blocks <= width or not set(range(1, blocks + 1)) <= set(level.tolist()):
        return None
    if level[-1] != blocks:
        return None
    # A value that no row has could belong to either neighbour; equal widths settle that.
    ends = np.arange(1, blocks + 1) * (width // blocks)
    if width % blocks or not np.array_equal(level[ends - 1], np.arange(1, blocks + 1)):
        ends = np.array([np.argmax(level == block) + 1 for block in range(1, blocks + 1)])
    return np.column_stack([matrix[:, a:b].argmax(axis=1) for a, b in pairwise([0, *ends])])


def _one_line(text: str) -> str:
    return text.replace("\n", " ").replace(notation.LINE_END, " ")


def _from_texts(texts: list[str], as_is: bool, commas: bool) -> Corpus:
    distinct, ids = intern(texts)
    distinct = list(map(_one_line, distinct))
    kinds = notation.classify(distinct)
    if not as_is and kinds.other.any():
        if lists := _python_lists(distinct):
            return _from_lists([lists[i] for i in ids.tolist()])
        odd = next((i for i, text in enumerate(distinct) if _ABRIDGED.match(text)), None)
        if odd is None and commas and (spaced := _split_at_commas(distinct)):
            return _from_texts(spaced, as_is, commas=False).repeat(ids)
        if odd is None and np.count_nonzero(kinds.lists) > np.count_nonzero(kinds.other):
            odd = int(kinds.other.argmax())
        if odd is not None:
            problem = f"{quote(distinct[odd].strip())} is not a list of numbers, or not all of one"
            raise CellError(int(np.argmax(ids == odd)), f"{problem}; mend or delete it")
    if as_is or kinds.other.any():  # among words, `1,000` is a word
        kinds = kinds.as_typed()
    return notation.split_lines(distinct, kinds).repeat(ids)


def _python_lists(texts: list[str]) -> list[Any] | None:
    """The values, if all the texts are like `['a', 'b']`. `literal_eval` runs no code."""
    if all(re.match(r"""\s*([\[(]\s*['"]|\[\]|$)""", text) for text in texts):
        failures = SyntaxError, ValueError, TypeError, RecursionError
        with suppress(*failures), warnings.catch_warnings(action="ignore"):
            # NumPy prints no commas between strings, and Python would join them.
            return [ast.literal_eval(text.strip().replace("' '", "', '") or "[]") for text in texts]
    return None


def _split_at_commas(texts: list[str]) -> list[str] | None:
    """`a b` for `[a, b]` or `a,b`, if all the texts are written so."""
    if all(re.fullmatch(r"\s*(\[[^\[\]]*\]\s*)?", t) for t in texts) and "," in "".join(texts):
        return [text.strip()[1:-1].replace(",", " ") for text in texts]
    for mark in ",;":
        item = rf"[^\s{mark}\[\]]++"
        listed = re.compile(rf"\s*(?:{item}(?:{mark} ?{item})*+)?\s*").fullmatch
        if 2 * sum(mark in text for text in texts) > len(texts) and all(map(listed, texts)):
            return [text.replace(mark, " ") for text in texts]
    return None


def _from_lists(values: list[Any]) -> Corpus:
    """Messages that are lists of numbers, of strings or of one-hot vectors, or lone values."""
    values = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    rows = [v if isinstance(v, list | tuple) else spell(v).split() for v in values]
    items, offsets = list(chain.from_iterable(rows)), offsets_of(list(map(len, rows)))
    types = set(map(type, items))
    if types and types <= {list, np.ndarray}:
        with suppress(ValueError, TypeError, OverflowError):
            vectors = _from_array(np.array(items, dtype=float)[:, None])
            return Corpus(vectors.symbols, vectors.tokens, vectors.offsets[offsets])
    symbols, tokens = intern(list(map(str if types <= {int, str} else spell, items)))
    unfit = [i for i, symbol in enumerate(symbols) if symbol.split() != [symbol]]
    if unfit or types & {list, dict, np.ndarray}:
        nested = [isinstance(item, list | dict | np.ndarray) for item in items]
        position = int(np.argmax(np.isin(tokens, unfit) | nested))
        raise CellError(
            int(np.searchsorted(offsets, position, side="right")) - 1,
            f"{quote(symbols[tokens[position]] or 'null')} is not a symbol,"
            " which is a number or a string without white space",
        )
    return Corpus.from_arrays(symbols, tokens, offsets)


def _from_array(array: NDArray[Any]) -> Corpus:
    """Integers as (messages, length), or one-hot vectors as (messages, length, symbols)."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.ndim > 3 or (array.ndim == 3 and not is_one_hot(array)):
        raise EgiError(
            f"an array of shape {array.shape} is neither integers of shape (messages, length) nor"
            " a one-hot vector for each symbol; for scores, take the `argmax` of the last axis"
        )
    if array.ndim == 3:
        filled = array.max(axis=2) > 0  # a vector of zeros is padding
        if np.any(array.max(axis=2)[filled] < 0.99):
            log.warning("the vectors are probabilities, not one-hot; took each one's likeliest")
        values, lengths = array.argmax(axis=2)[filled], filled.sum(axis=1)
    else:
        values, lengths = array.ravel(), np.full(len(array), np.prod(array.shape[1:], dtype=int))
    return Corpus.from_arrays(*_spell_numbers(values), offsets_of(lengths))


def is_one_hot(array: NDArray[Any]) -> bool:
    """Whether each vector along the last axis is a distribution, or all zero."""
    if array.dtype.kind not in "biuf" or not array.size:
        return False
    sums = array.sum(axis=-1, dtype=np.float64)
    return bool(array.min() >= 0 and np.all((sums == 0) | (abs(sums - 1) < 0.02)))


def _spell_numbers(values: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """The distinct numbers as text, and each value's index among them."""
    values = values.astype(np.uint8) if values.dtype == bool else values
    distinct = np.unique(values)
    # NumPy's own spelling is the shortest for the precision: 0.1, not 0.10000000149.
    symbols = [str(int(v)) if v.is_integer() else str(v) for v in distinct]
    return symbols, np.searchsorted(distinct, values)
