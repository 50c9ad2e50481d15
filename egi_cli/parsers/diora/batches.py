"""Cutting a corpus into messages of one length, and those into shards for the cores."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from egi_cli.core.arrays import Ids, Indices, rows_by_length
from egi_cli.core.corpus import Corpus

# Few enough chart cells to stay in a CPU's cache; enough to keep a GPU busy.
_CPU_CELLS, _GPU_CELLS = 3_600, 30_000


def by_length(
    corpus: Corpus, symbols: tuple[str, ...], shortest: int
) -> Iterator[tuple[Indices, Ids]]:
    """For each length from `shortest` up, its messages' rows and their tokens (rows, length)."""
    return rows_by_length(corpus.tokens_in(symbols), corpus.offsets, corpus.lengths >= shortest)


def shards(tokens: Ids, device: torch.device) -> list[Indices]:
    """Cut messages of one length into even groups of rows, whose charts are of a handy size.

    Messages that begin alike go together, so that they share more of their cells.
    """
    messages, length = tokens.shape
    cells = _CPU_CELLS if device.type == "cpu" else _GPU_CELLS
    most = max(1, cells // (length * (length + 1) // 2))
    return np.array_split(np.lexsort(tokens.T[::-1]), math.ceil(messages / most))
