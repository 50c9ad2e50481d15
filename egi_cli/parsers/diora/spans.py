"""Which chart cells pair up, for a batch of messages of one length. Spans are (start, width)."""

import numpy as np

from egi_cli.core.arrays import Ids, Indices


class InsideCells:
    """Numbers the distinct substrings of a batch, narrowest first; each is one inside cell.

    `number[message, start, width]` is a span's cell, and `symbols` are those of the first cells.
    """

    def __init__(self, tokens: Ids, max_width: int) -> None:
        batch, self.length = tokens.shape
        self.number = np.zeros((batch, self.length, self.length + 1), dtype=np.int64)
        self.symbols, leaves = np.unique(tokens, return_inverse=True)
        self.number[:, :, 1] = leaves.reshape(tokens.shape)  # NumPy 1 gives it flat
        self.count = len(self.symbols)
        self.pairs: list[tuple[Indices, Indices]] = []  # (cells, splits) for widths 2, 3, …
        for width in range(2, max_width + 1):
            self._add_width(width)

    def _add_width(self, width: int) -> None:
        number, starts = self.number, self.length - width + 1
        # A substring is known by all but its last symbol, and that symbol.
        keys = number[:, :starts, width - 1] * len(self.symbols) + number[:, width - 1 :, 1]
        _, examples, cells = np.unique(keys, return_index=True, return_inverse=True)
        number[:, :starts, width] = self.count + cells.reshape(keys.shape)
        self.count += len(examples)
        message, start = np.divmod(examples[:, None], starts)
        left = np.arange(1, width)
        self.pairs.append(
            (number[message, start, left], number[message, start + left, width - left])
        )


class OutsideCells:
    """Numbers the spans of a batch, widest first. Cell 0 is the whole of any message."""

    def __init__(self, inside: InsideCells) -> None:
        self.inside = inside
        self.number = np.zeros_like(inside.number)
        self.count = 1
        for width in range(inside.length - 1, 1, -1):  # single symbols are nobody's parent
            cells = self.number[:, : inside.length - width + 1, width]
            cells[:] = self.count + np.arange(cells.size).reshape(cells.shape)
            self.count += cells.size

    def pairs(self, width: int) -> tuple[Indices, Indices]:
        """The inside cells of siblings and the outside cells of parents: (spans, pairs)."""
        others = self.inside.length - width  # a sibling can reach out to any symbol not in the span
        start, other = np.arange(others + 1)[:, None], np.arange(others)
        on_left = other < start
        sibling_start = np.where(on_left, other, start + width)
        sibling_width = np.where(on_left, start - other, other - start + 1)
        siblings = self.inside.number[:, sibling_start, sibling_width]
        parents = self.number[:, np.minimum(start, other), width + sibling_width]
        return siblings.reshape(-1, others), parents.reshape(-1, others)
