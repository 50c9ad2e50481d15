"""`egi parse-diora`"""

from collections.abc import Callable
from typing import Any

import click

from egi_cli.cli import neural, options
from egi_cli.parsers.diora.settings import DioraSettings


def _setting(
    name: str, kind: click.ParamType[Any], text: str, metavar: str | None = "N"
) -> Callable[[options.Command], options.Command]:
    default = getattr(DioraSettings, name.replace("-", "_"))
    return click.option(f"--{name}", type=kind, default=default, metavar=metavar, help=text)


@click.command("parse-diora")
@options.piped_argument("messages")
@click.option(
    "--embedding-corpus",
    type=options.INPUT_FILE,
    show_default="MESSAGES",
    help="Learn the embeddings from these messages.",
)
@_setting("embeddings", click.Choice(["glove", "word2vec"]), "How to learn them.", None)
@_setting("dimensions", neural.COUNT, "Size of an embedding.")
@_setting("min-count", neural.COUNT, "Rarer symbols get the zero vector.")
@click.option(
    "--vectors",
    type=options.INPUT_FILE,
    help="Take the embeddings from this GloVe or word2vec text file.",
)
@_setting("hidden", neural.COUNT, "Size of a span's vectors.")
@_setting("epochs", click.IntRange(min=0), "Passes over the messages.")
@_setting("batch-size", neural.COUNT, "Messages per update.")
@_setting("learning-rate", neural.Positive(), "Adam's rate.", "RATE")
@click.option("--model-out", type=options.OUTPUT_FILE, help="Also save the trained model here.")
@click.option("--model", type=options.INPUT_FILE, help="Parse with this saved model; do not train.")
@options.seed
@neural.device
@options.output
def command(
    messages: str,
    embedding_corpus: str | None,
    vectors: str | None,
    model_out: str | None,
    model: str | None,
    seed: int,
    device: str,
    output: str,
    **settings: Any,
) -> None:
    """Bracket messages with DIORA, a neural parser.

    Learns symbol embeddings, trains Drozdov et al.'s (2019) inside-outside autoencoder to guess
    each symbol from the rest of its message, and writes a binary tree for every message. On small
    alphabets the trees depend heavily on the seed, so compare several.

    \b
    Examples:
      egi parse-diora messages.txt --seed 1 | egi label-bmm > grammar.pcfg
      egi parse-diora distinct.txt --embedding-corpus all.txt --model-out diora.pt
      egi parse-diora unseen.txt --model diora.pt
    """
    learning = ["embedding_corpus", "embeddings", "dimensions", "min_count"]
    options.refuse_together("vectors", learning, "which gives the embeddings")
    options.refuse_together("model", [*learning, *settings, "vectors"], "which is already trained")
    neural.prepare_torch()
    from egi_cli.cli.progress import progress_bar
    from egi_cli.core.corpus import Corpus
    from egi_cli.core.vectors import Vectors
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.treebank import write_treebank
    from egi_cli.formats.vectors import read_vectors
    from egi_cli.parsers.diora.decoding import parse_with
    from egi_cli.parsers.diora.storage import load_diora, save_diora
    from egi_cli.parsers.diora.training import train_diora

    corpus = read_messages(messages)  # after the imports, which so overlap an earlier stage's work
    embed_from: Corpus | Vectors | None = None
    if vectors:
        embed_from = read_vectors(vectors)
    elif embedding_corpus:
        embed_from = read_messages(embedding_corpus)

    with neural.memory_errors(), progress_bar() as progress:
        if model:
            diora = load_diora(model, device)
        else:
            diora = train_diora(
                corpus,
                embed_from=embed_from,
                settings=DioraSettings(**settings),
                seed=seed,
                device=device,
                progress=progress,
            )
        trees = parse_with(diora, corpus, progress=progress)
    with all_or_none():
        if model_out:
            save_diora(diora, model_out)
        write_treebank(trees, output)
