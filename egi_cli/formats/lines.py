"""The lines of a text that are not blank, each distinct one held once."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.corpus import Origin, intern
from egi_cli.formats.files import Text


class Lines(NamedTuple):
    """The `n`th line is `distinct[ids[n]]`, and stands on line `numbers[n]` of the file."""

    name: str
    distinct: list[str]
    ids: Ids
    numbers: Indices

    @property
    def origin(self) -> Origin:
        return Origin(self.name, self.numbers)

    def number_of(self, distinct_line: int) -> int:
        return int(self.numbers[np.argmax(self.ids == distinct_line)])

    def keep(self, wanted: list[bool]) -> "Lines":
        """The lines that are one of the `wanted` distinct lines."""
        if all(wanted):
            return self
        rows = np.array(wanted)[self.ids]
        distinct = [line for line, keep in zip(self.distinct, wanted, strict=True) if keep]
        renumbered = np.cumsum(wanted, dtype=np.int32) - 1
        return Lines(self.name, distinct, renumbered[self.ids[rows]], self.numbers[rows])


def filled_lines(text: Text) -> Lines:
    distinct, ids = intern(text.lines if any(text.lines[-1:]) else text.lines[:-1])
    lines = Lines(text.name, distinct, ids, np.arange(1, len(ids) + 1))
    return lines.keep([bool(line.strip()) for line in distinct])
