"""DIORA's network: an inside pass, an outside pass, and the loss of guessing symbols from context.

A cell's state is the row [h | c | s]: the two vectors of a tree-LSTM, and a score.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.vectors import Vectors
from egi_cli.parsers.diora.pooling import CompiledTable, Table, unit
from egi_cli.parsers.diora.spans import InsideCells, OutsideCells


def _zeros(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


class Projection(NamedTuple):
    """Turns states into the rows of a `Table`, for the first or the second place in a pair."""

    first_weight: Tensor
    first_bias: Tensor
    second_weight: Tensor

    def first(self, h: Tensor, rest: Tensor) -> tuple[Tensor, ...]:
        return functional.linear(h, self.first_weight, self.first_bias), rest

    def second(self, h: Tensor, rest: Tensor) -> tuple[Tensor, ...]:
        return functional.linear(h, self.second_weight), h, rest


class Composition(nn.Module):
    """The weights of one pass: gates = weight · [h1; h2] + bias, and score = h1 · bilinear · h2."""

    def __init__(self, hidden: int, forget_offset: float) -> None:
        super().__init__()
        self.weight = _zeros(5 * hidden, 2 * hidden)
        self.bias = _zeros(5 * hidden)
        self.bilinear = _zeros(hidden, hidden)
        self.forget_offset = forget_offset

    def projection(self) -> Projection:
        hidden = len(self.bilinear)
        first, second = self.weight.chunk(2, dim=1)
        plain, forget = self.bias.split_with_sizes([3 * hidden, 2 * hidden])
        bias = torch.cat([plain, forget + self.forget_offset, plain.new_zeros(hidden)])
        return Projection(torch.cat([first, self.bilinear.T]), bias, second.contiguous())


class Diora(nn.Module):
    """The model. Tokens index `symbols`, and -1 stands for any other symbol: the zero vector."""

    embeddings: Tensor

    def __init__(self, vectors: Vectors, hidden: int) -> None:
        super().__init__()
        self.symbols = vectors.symbols
        self.hidden = hidden
        self.register_buffer(
            "embeddings", functional.pad(torch.tensor(vectors.values), (0, 0, 0, 1))
        )
        dimensions = vectors.values.shape[1]
        self.leaf_input = _zeros(hidden, dimensions)
        self.leaf_gates = _zeros(3 * hidden, hidden)
        self.inner = Composition(hidden, forget_offset=1)
        self.outer = Composition(hidden, forget_offset=0)
        self.root = _zeros(2, hidden)
        self.reconstruction = _zeros(hidden, dimensions)

    def inside(self, cells: InsideCells) -> tuple[list[Tensor], list[Tensor]]:
        """Return the cells' states from width 1 up, and their splits' scores from width 2 up."""
        projection = self.inner.projection()
        left, right = self._table(cells.count), self._table(cells.count)
        states, scores = [self._leaves(cells.symbols)], []
        for lefts, rights in cells.pairs:
            parts = self._split(states[-1])
            left.add(*projection.first(*parts))
            right.add(*projection.second(*parts))
            pooled, split_scores = left.pool(right, lefts, rights)
            states.append(pooled)
            scores.append(split_scores)
        return states, scores

    def outside(self, inside: InsideCells, inside_states: Tensor) -> Tensor:
        """Return the outside h of every symbol: (messages * length, hidden)."""
        cells, projection = OutsideCells(inside), self.outer.projection()
        siblings, parents = self._table(inside.count), self._table(cells.count)
        siblings.add(*projection.first(*self._split(inside_states)))
        states = functional.pad(unit(self.root).reshape(1, -1), (0, 1))
        for width in range(inside.length - 1, 0, -1):
            parents.add(*projection.second(*self._split(states)))
            states, _ = siblings.pool(parents, *cells.pairs(width))
        return states[:, : self.hidden]

    def loss(self, tokens: Ids, negatives: Ids) -> Tensor:
        """The margin loss against the negatives, summed over all tokens (messages, length)."""
        cells = InsideCells(tokens, tokens.shape[1] - 1)  # the whole message is nobody's sibling
        context = self.outside(cells, torch.cat(self.inside(cells)[0])) @ self.reconstruction
        right = (context * self._embed(tokens.ravel())).sum(dim=1, keepdim=True)
        wrong = context @ self._embed(negatives).T
        return (1 - right + wrong).relu().sum() / (1 + len(negatives))

    def _leaves(self, symbols: Ids | Indices) -> Tensor:
        inputs = functional.linear(self._embed(symbols), self.leaf_input)
        gates = functional.linear(inputs, self.leaf_gates, self.inner.bias[: 3 * self.hidden])
        u, i, o = gates.chunk(3, dim=1)
        c = i.sigmoid() * u.tanh()
        return functional.pad(torch.cat([unit(o.sigmoid() * c.tanh()), unit(c)], dim=1), (0, 1))

    def _embed(self, symbols: Ids | Indices) -> Tensor:
        return self.embeddings[torch.from_numpy(symbols).to(self.embeddings.device)]

    def _split(self, states: Tensor) -> tuple[Tensor, ...]:
        """Part h from the rest, [c | s]."""
        return states.split_with_sizes([self.hidden, self.hidden + 1], dim=1)

    def _table(self, capacity: int) -> Table:
        compiled = self.root.is_cpu and self.root.dtype == torch.float32
        return (CompiledTable if compiled else Table)(capacity, self.hidden)
