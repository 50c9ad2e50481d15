"""The chosen columns of a table as messages, which may be empty, or as meanings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from egi_cli.core import cells
from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus, Origin
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.formats.foreign.table import Column, Table
from egi_cli.formats.meanings import tidy_meanings


def messages_of(table: Table, columns: Sequence[Column], as_is: bool) -> Corpus:
    """A message for each row: the symbols of the columns, side by side."""
    rows, parts = count_rows(table, columns), []
    origin = Origin(table.name, np.arange(1, rows + 1) if table.lines is None else table.lines)
    for column in columns:
        try:
            parts.append(cells.messages_in(column.cells, as_is=as_is, commas=len(columns) == 1))
        except EgiError as error:
            if isinstance(error, cells.CellError) and table.lines is not None:
                raise EgiError(f"{table.name}:{table.lines[error.row]}: {error.problem}") from error
            raise EgiError(f"{table.name}: {quote(column.name)}: {error}") from error
    corpus = cells.side_by_side(parts)
    return corpus if corpus.origin else replace(corpus, origin=origin)


def meanings_of(table: Table, columns: Sequence[Column], rows: Indices) -> Meanings:
    """The attributes of these rows."""
    values: dict[str, list[str]] = {}
    for column in columns:
        for name, texts in cells.attributes_in(column.name.partition(":")[0], column.cells).items():
            while name in values:
                name += "_"
            values[name] = np.array(texts, dtype=object)[rows].tolist()
    return tidy_meanings(values)


def count_rows(table: Table, columns: Sequence[Column]) -> int:
    first = columns[0]
    for column in columns:
        if len(column.cells) != len(first.cells):
            raise EgiError(
                f"{table.name}: {quote(first.name)} has {len(first.cells):,} rows"
                f" but {quote(column.name)} has {len(column.cells):,}"
            )
    return len(first.cells)
