"""What each message of a corpus refers to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from egi_cli.core.arrays import Ids, Indices, distinct_rows
from egi_cli.core.corpus import Corpus, intern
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

    def select(self, attributes: Sequence[int]) -> Meanings:
        """The same rows with only the attributes of these numbers."""
        names = tuple(self.attributes[a] for a in attributes)
        values = tuple(self.values[a] for a in attributes)
        return Meanings(names, values, np.ascontiguousarray(self.codes[:, list(attributes)]))

    def distinct_rows(self) -> tuple[Indices, Indices]:
        """Each distinct meaning's first row, and for every row which of those it equals."""
        return _distinct(self.codes)


def check_aligned(corpus: Corpus, meanings: Meanings) -> None:
    if len(corpus) != len(meanings):
        where = f" in {corpus.origin.name}" if corpus.origin else ""
        raise EgiError(
            f"there are {len(corpus):,} messages{where} but {len(meanings):,} meanings;"
            " the meanings need a header and then a row for each message,"
            " as `egi convert --meanings-out` writes them"
        )


def distinct_pairs(corpus: Corpus, meanings: Meanings) -> tuple[Indices, Indices]:
    """The first row of each distinct message and meaning, and which of those each row equals."""
    return _distinct(np.column_stack((corpus.distinct_rows()[1].astype(np.int32), meanings.codes)))


def _distinct(table: Ids) -> tuple[Indices, Indices]:
    return distinct_rows(table.ravel(), np.arange(len(table) + 1) * table.shape[1])
