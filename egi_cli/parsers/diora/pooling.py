"""The pair-and-pool step: compose pairs of chart cells, and average each span's pairs.

A cell enters a `Table` already projected for its place in a pair, as the row
    [its share of the gates u, i, o, f1, f2 (5D) | key (D) | c (D) | s (1)]
so that a pair needs no matrix product: its gates are a sum, and its score a dot product of keys.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from egi_cli.core.arrays import Indices
from egi_cli.parsers.diora.kernels import pool as kernels


def unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1, eps=float(kernels.MIN_NORM))


class Table:
    """Rows that are added one width at a time. This one is plain torch, and runs on any device."""

    def __init__(self, capacity: int, hidden: int) -> None:
        self.hidden = hidden
        self.blocks: list[Tensor] = []

    def add(self, *columns: Tensor) -> None:
        """Append rows, given as blocks of columns."""
        self.blocks.append(torch.cat(columns, dim=1))

    def pool(self, second: "Table", firsts: Indices, seconds: Indices) -> tuple[Tensor, Tensor]:
        """Pair rows `firsts` of this table with rows `seconds` of another, both (spans, pairs).

        Returns each span's state [h | c | s], and the scores of its pairs.
        """
        gates1, key1, c1, s1 = self._take(firsts)
        gates2, key2, c2, s2 = second._take(seconds)
        u, i, o, f1, f2 = (gates1 + gates2).chunk(5, dim=2)
        c = f1.sigmoid() * c1 + f2.sigmoid() * c2 + i.sigmoid() * u.tanh()
        h = o.sigmoid() * c.tanh()
        scores = (key1 * key2).sum(dim=2, keepdim=True) + s1 + s2
        shares = scores.softmax(dim=1)
        h, c, s = ((shares * part).sum(dim=1) for part in (h, c, scores))
        return torch.cat([unit(h), unit(c), s], dim=1), scores.detach().squeeze(2)

    def _take(self, rows: Indices) -> tuple[Tensor, ...]:
        cells = torch.cat(self.blocks)
        taken = cells[torch.from_numpy(rows).to(cells.device)]
        return taken.split_with_sizes([5 * self.hidden, self.hidden, self.hidden, 1], dim=2)


class CompiledTable(Table):
    """The same on a CPU in float32, through kernels that read rows and add gradients in place.

    Autograd sees none of those rows. It sees `order`, an empty tensor that each `add` passes on
    and each `pool` takes, so it finishes every use of a row before it collects the row's gradient.
    """

    def __init__(self, capacity: int, hidden: int) -> None:
        self.rows = np.empty((capacity, 7 * hidden + 1), dtype=np.float32)
        self.gradient = np.zeros_like(self.rows) if torch.is_grad_enabled() else self.rows[:0]
        self.hidden = hidden
        self.filled = 0
        self.order = torch.empty(0)

    def add(self, *columns: Tensor) -> None:
        block = slice(self.filled, self.filled + len(columns[0]))
        self.filled = block.stop
        self.order = _Add.apply(self.rows[block], self.gradient[block], self.order, *columns)  # type: ignore[no-untyped-call]

    def pool(self, second: Table, firsts: Indices, seconds: Indices) -> tuple[Tensor, Tensor]:
        assert isinstance(second, CompiledTable)
        return _Pool.apply(self, second, firsts, seconds, self.order, second.order)  # type: ignore[no-untyped-call]


class _Add(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, rows: kernels.Array, gradient: kernels.Array, order: Tensor, *columns: Tensor
    ) -> Tensor:
        torch.cat(columns, dim=1, out=torch.from_numpy(rows))
        ctx.gradient, ctx.widths = gradient, [block.shape[1] for block in columns]
        return torch.empty(0)

    @staticmethod
    def backward(ctx: Any, order: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, order, *torch.from_numpy(ctx.gradient).split_with_sizes(ctx.widths, 1)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        first: CompiledTable,
        second: CompiledTable,
        firsts: Indices,
        seconds: Indices,
        *orders: Tensor,
    ) -> tuple[Tensor, Tensor]:
        states = np.zeros((len(firsts), 2 * first.hidden + 1), dtype=np.float32)
        scores = np.empty(firsts.shape, dtype=np.float32)
        factors = np.empty((len(firsts), 2), dtype=np.float32)
        pairs = np.ascontiguousarray(firsts), np.ascontiguousarray(seconds)
        arguments = (
            _cells(first.rows),
            _cells(second.rows),
            *pairs,
            _states(states),
            scores,
            factors,
        )
        kernels.pool(*arguments)
        ctx.arguments, ctx.gradients = arguments, (first.gradient, second.gradient)
        pooled = torch.from_numpy(states), torch.from_numpy(scores)
        ctx.mark_non_differentiable(pooled[1])
        return pooled

    @staticmethod
    def backward(ctx: Any, d_states: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gradients = _states(d_states.numpy().copy()), *map(_cells, ctx.gradients)
        kernels.pool_backward(*ctx.arguments, *gradients)
        return None, None, None, None, torch.empty(0), torch.empty(0)


_cells = partial(kernels.as_records, vectors=kernels.CELL)
_states = partial(kernels.as_records, vectors=kernels.STATE)
