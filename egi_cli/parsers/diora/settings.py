"""DIORA's settings. The defaults are those of van der Wal et al. (2020)."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class DioraSettings:
    embeddings: Literal["glove", "word2vec"] = "glove"
    dimensions: int = 16  # of an embedding
    min_count: int = 5  # rarer symbols get the zero vector
    hidden: int = 50
    epochs: int = 5
    batch_size: int = 128
    learning_rate: float = 0.004
