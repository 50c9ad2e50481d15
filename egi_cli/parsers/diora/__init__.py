"""DIORA, the inside-outside recursive autoencoder (Drozdov et al. 2019), over GloVe embeddings.

The model and its settings are those of van der Wal et al. (2020). Unlike their scripts, we train
on every length from 3 up, even where it cannot fill a batch, and return a tree for every message.
Importing this package does not import torch.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from egi_cli.core.progress import Progress, silent
from egi_cli.parsers.diora.settings import DioraSettings

if TYPE_CHECKING:
    from egi_cli.core.coercion import CorpusLike, Symbol, Symbols
    from egi_cli.core.treebank import Treebank
    from egi_cli.core.vectors import Vectors

__all__ = ["DioraSettings", "parse_diora"]


def parse_diora(
    corpus: CorpusLike,
    *,
    embed_from: CorpusLike | Vectors | None = None,
    settings: DioraSettings = DioraSettings(),  # noqa: B008 (it is immutable)
    seed: int = 0,
    device: str = "auto",
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Treebank:
    """Train DIORA on the messages, and return a binary tree for each, in order.

    `embed_from` is ready-made vectors, or a corpus to learn them from; by default `corpus`.
    To keep the model, call `training.train_diora` and `decoding.parse_with` instead.
    """
    from egi_cli.core.coercion import as_corpus
    from egi_cli.parsers.diora.decoding import parse_with
    from egi_cli.parsers.diora.training import train_diora

    corpus = as_corpus(corpus, eos, drop)
    model = train_diora(
        corpus,
        embed_from=embed_from,
        settings=settings,
        seed=seed,
        device=device,
        eos=eos,
        drop=drop,
        progress=progress,
    )
    return parse_with(model, corpus, progress=progress)
