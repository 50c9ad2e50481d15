"""Any foreign file as named columns, and the ways in which users choose among them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.cells import MESSAGE_NAMES, Cells, fold, symbol_columns
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.delimited import MEANING_NAMES, SAMPLE_ROWS, has_index

TREE = "tree"
"""The field whose nested lists give their leaves."""
_ACCURACY_NAMES = ("aux.acc", "aux.accuracy", "acc", "accuracy")
_MAX_COMPONENTS = 10_000  # a larger `sender_input` is an image


class Column(NamedTuple):
    name: str
    cells: Cells


@dataclass(frozen=True)
class Table:
    name: str
    """The file's."""
    kind: str
    """What the file turned out to be, in words."""
    names: list[str]
    columns: list[Cells]
    lines: Indices | None = None
    skipped: list[str] = field(default_factory=list)
    first_number: int = 1
    """Where `columns[0]` stands in the file."""
    end_symbol: str | None = None
    """The symbol that ends a message, if the format defines one."""
    as_is: bool = False
    """Whether odd symbols are known to be meant."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Other names for columns."""
    others_are_meanings: bool = True
    """Whether the columns beside the messages describe them, if none is named for meanings."""

    def select(self, choices: Sequence[str]) -> list[Column]:
        """The columns for choices such as `message`, `3`, `2-5`, `2-`, `a,b` and `labels:1-2`."""
        if self.aliases:
            parts = ",".join(choices).split(",")
            if any(part in self.aliases for part in parts):
                choices = list(dict.fromkeys(self.aliases.get(part, part) for part in parts))
        return [column for choice in choices for column in self._select(choice)]

    def default_messages(self, keys: Sequence[Column]) -> list[Column]:
        """Beside the `keys`: the only column, the one called `message`, or all the symbols."""
        chosen = rest = self._others(keys)
        names = [fold(self.names[i]) for i in rest]
        called = [i for i, name in zip(rest, names, strict=True) if name in (*MESSAGE_NAMES, TREE)]
        if len(called) == 1:
            chosen = called
        elif len(rest) > 1 and any(_holds_lists(self.columns[i]) for i in rest):
            chosen = []
        elif len({re.sub("[0-9]+", "", name) for name in names}) > 1 or symbol_columns(names):
            chosen = [rest[i] for i in symbol_columns(names)]
        elif len(rest) > 1 and not any(names):
            numbers = list(self.columns[rest[0]])[:SAMPLE_ROWS]
            chosen = [] if has_index([[str(number)] for number in numbers]) else rest
        if not chosen:
            raise EgiError(f"{self.name}: choose the messages with --column; {self._listing()}")
        return list(map(self._column, chosen))

    def default_meanings(self, messages: Sequence[Column], keys: Sequence[Column]) -> list[Column]:
        """The first usual column that tells the messages apart, or else all the other columns."""
        rest = [self._column(i) for i in self._others([*messages, *keys])]
        rest = [column for column in rest if fold(column.name) not in _ACCURACY_NAMES]
        usual = [c for name in MEANING_NAMES for c in rest if fold(c.name) == name]
        rows = len(messages[0].cells)
        if usual or not self.others_are_meanings:
            return [c for c in usual if len(c.cells) == rows and _could_be_meanings(c.cells)][:1]
        return [column for column in rest if len(column.cells) == rows]

    def no_meanings(self) -> EgiError:
        return EgiError(
            f"{self.name}: no usual column has a meaning for each message; choose the meanings"
            f" with --meanings; {self._listing()}"
        )

    def accuracy(self, rows: Indices, total: int) -> float | None:
        """The mean accuracy of these rows out of `total`, or of all if it was saved by batch."""
        for name, cells in zip(self.names, self.columns, strict=True):
            if fold(name) in _ACCURACY_NAMES:
                with suppress(ValueError, TypeError):
                    values = np.asarray(cells, dtype=float)
                    mean = float((values[rows] if len(values) == total else values).mean())
                    return mean if np.isfinite(mean) else None
        return None

    def _others(self, used: Sequence[Column]) -> list[int]:
        taken = {name for column in used for name in (column.name, column.name.partition(":")[0])}
        return [i for i in range(len(self.columns)) if self._column(i).name not in taken]

    def _column(self, index: int) -> Column:
        name = self.names[index] or f"column_{index + self.first_number}"
        return Column(name, self.columns[index])

    def _select(self, choice: str) -> list[Column]:
        if (index := self._named(choice)) is not None:
            return [self._column(index)]
        if len(self.columns) == 1 and isinstance(self.columns[0], np.ndarray):
            return [self._slice(0, choice.rpartition(":")[2] if choice[:1].isalpha() else choice)]
        name, _, positions = choice.rpartition(":")
        index = self._named(name) if name else None
        if index is not None and isinstance(self.columns[index], np.ndarray):
            return [self._slice(index, positions)]
        if "," in choice:
            return self.select(choice.split(","))
        start, dash, end = choice.partition("-")
        first = self._find(start)
        last = (self._find(end) if end else len(self.columns) - 1) if dash else first
        if first is None or last is None or last < first:
            raise EgiError(f"{self.name}: there is no column {quote(choice)}; {self._listing()}")
        return [self._column(index) for index in range(first, last + 1)]

    def _named(self, name: str) -> int | None:
        found = [i for i, own in enumerate(self.names) if own and own == name]
        found = found or [i for i, own in enumerate(self.names) if own and fold(own) == fold(name)]
        if len(found) > 1:
            raise EgiError(f"{self.name}: two columns are called {quote(name)}; choose by number")
        return found[0] if found else None

    def _find(self, name: str) -> int | None:
        index = self._named(name)
        if index is None and re.fullmatch(r"\s*[0-9]{1,9}\s*", name):
            index = int(name) - self.first_number
        return index if index is not None and 0 <= index < len(self.columns) else None

    def _slice(self, index: int, choice: str) -> Column:
        name, array = self._column(index)
        assert isinstance(array, np.ndarray)
        array = array[:, None] if array.ndim == 1 else array
        width = array.shape[1]
        positions: list[int] = []
        for part in choice.split(","):
            bounds = re.fullmatch(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?", part.strip())
            first = int(bounds[1]) if bounds else 0
            last = int(bounds[3] or width) if bounds and bounds[2] else first
            if not 1 <= first <= last <= width:
                raise EgiError(
                    f"{self.name}: there is no column {quote(choice)}; {quote(name)} has columns"
                    f" 1 to {width}, and a range is like 1-{width}"
                )
            positions.extend(range(first - 1, last))
        return Column(f"{name}:{choice}", array.take(positions, axis=1))

    def _listing(self) -> str:
        first, last = self.first_number, self.first_number + len(self.columns) - 1
        if not any(self.names):
            return f"it has no header, and columns {first} to {last}; {first}-{last} is all of them"
        shown = ", ".join(map(quote, self.names[:20])) + (", …" if len(self.names) > 20 else "")
        return f"its columns, numbered from {first}, are {shown}"


def _could_be_meanings(cells: Cells) -> bool:
    """Whether the rows differ, unlike the dummy labels of many games, and are not images."""
    if isinstance(cells, np.ndarray):
        is_small = cells.ndim < 4 and cells[0].size <= _MAX_COMPONENTS
        return is_small and (len(cells) == 1 or bool((cells != cells[0]).any()))
    return len(cells) == 1 or any(str(cell) != str(cells[0]) for cell in cells)


def _holds_lists(cells: Cells) -> bool:
    """Whether a column has more than a symbol in a row."""
    if isinstance(cells, np.ndarray):
        return cells.ndim > 1
    return any(
        isinstance(c, list | np.ndarray) or re.search(r"\S[\s,;]+\S", str(c))
        for c in list(cells)[:100]
    )
