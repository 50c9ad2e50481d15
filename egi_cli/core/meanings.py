"""What each message of a corpus refers to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.corpus import intern
from egi_cli.core.errors import EgiError


@dataclass(frozen=True, eq=False, repr=False)
class Meanings:
    """A row per message and a column per attribute: `values[a][codes[row, a]]` is a cell's text."""

    attributes: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    codes: Ids

    @classmethod
    def from_columns(cls, columns: Mapping[str, Iterable[object]]) -> Meanings:
        """Build from each attribute's name and its value for every message."""
        coded = [intern(list(map(str, column))) for _, column in columns.items()]
        if len({len(codes) for _, codes in coded}) != 1:
            raise EgiError("meanings need at least one attribute, and as many values for each")
        values = tuple(tuple(names) for names, _ in coded)
        return cls(tuple(columns), values, np.column_stack([codes for _, codes in coded]))

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"<Meanings of {len(self):,} messages: {', '.join(self.attributes)}>"

    def take(self, rows: Indices) -> Meanings:
        """The meanings at these row numbers, in that order."""
        return Meanings(self.attributes, self.values, self.codes[rows])
