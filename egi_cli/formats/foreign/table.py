"""Any foreign file as named columns, and the ways in which users choose among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.delimited import MESSAGE_NAMES, fold, numbered_columns

Cells = list[Any] | NDArray[Any] | Corpus
"""A value for each row: texts or JSON values, the rows of an array, or messages."""

_MEANING_NAMES = ("meaning", "meanings", "labels", "label", "sender_input")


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

    def select(self, choices: Sequence[str]) -> list[Column]:
        """The columns for choices such as `message`, `3`, `2-5`, `2-`, `a,b` and `labels:1-2`."""
        return [column for choice in choices for column in self._select(choice)]

    def default_messages(self) -> list[Column]:
        """The only column, the one called `message`, or a series with a symbol in each."""
        called = [i for i, name in enumerate(self.names) if fold(name) in MESSAGE_NAMES]
        if len(self.columns) == 1 or not any(self.names):
            chosen = list(range(len(self.columns)))
        else:
            chosen = called if len(called) == 1 else numbered_columns(self.names)
        if not chosen or (len(chosen) > 1 and any(_holds_lists(self.columns[i]) for i in chosen)):
            raise EgiError(f"{self.name}: choose the messages with --column; {self._listing()}")
        return [self._column(i) for i in chosen]

    def default_meanings(self, used: Sequence[Column]) -> list[Column]:
        """The column called `meaning` or `labels`, or else all that are not `used`."""
        folded = list(map(fold, self.names))
        for name in _MEANING_NAMES:
            if name in folded:
                return [self._column(folded.index(name))]
        taken = {column.name.partition(":")[0] for column in used}
        rest = [c for c in map(self._column, range(len(self.columns))) if c.name not in taken]
        if not rest:
            raise EgiError(f"{self.name}: choose the meanings with --meanings; {self._listing()}")
        return rest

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
            return f"it has no header, and columns {first} to {last}, as in --column {first}-{last}"
        shown = ", ".join(map(quote, self.names[:20])) + (", …" if len(self.names) > 20 else "")
        return f"its columns, numbered from {first}, are {shown}"


def _holds_lists(cells: Cells) -> bool:
    """Whether a column has more than a symbol in a row."""
    if isinstance(cells, np.ndarray):
        return cells.ndim > 1
    return any(isinstance(c, list) or re.search(r"\S[\s,;]+\S", str(c)) for c in list(cells)[:100])
