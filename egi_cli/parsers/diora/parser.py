"""Training and parsing in one call."""

from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank
from egi_cli.core.vectors import Vectors
from egi_cli.parsers.diora.decoding import parse_with
from egi_cli.parsers.diora.settings import DioraSettings
from egi_cli.parsers.diora.training import train_diora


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
    To keep the model, call `train_diora` and `parse_with` instead.
    """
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
