"""Reading trees off the inside pass: from the top down, split each span at its best score.

The original runs CKY after taking each span's best score from its others, which comes to the same.
"""

import logging
from functools import partial

import numpy as np
import torch

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.devices import single_threaded_torch
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.limits import MAX_DIORA_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import Treebank
from egi_cli.parsers.diora.batches import by_length, shards
from egi_cli.parsers.diora.model import Diora
from egi_cli.parsers.diora.spans import InsideCells

log = logging.getLogger(__name__)


def parse_with(
    model: Diora,
    corpus: CorpusLike,
    *,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Treebank:
    """Return a binary tree for each message. Symbols that the model lacks get the zero vector."""
    corpus = as_corpus(corpus, eos, drop)
    corpus.refuse_longer_than(MAX_DIORA_LENGTH, "DIORA")
    _check_symbols(model, corpus)
    first_rows, repeats = corpus.distinct_rows()
    distinct = corpus.take(first_rows)
    nodes, done = [], 0
    with single_threaded_torch():
        for rows, tokens in by_length(distinct, model.symbols, shortest=1):
            groups = shards(tokens, model.root.device)
            results = map_in_threads(partial(_best_nodes, model), (tokens[g] for g in groups))
            for group, found in zip(groups, results, strict=True):
                found[0] = rows[group][found[0]]
                nodes.append(found)
                done += len(group)
                progress("Parsing", done, len(distinct))
    trees, starts, widths = np.concatenate(nodes, axis=1)
    return Treebank.from_spans(distinct, trees, starts, starts + widths).take(repeats)


def _check_symbols(model: Diora, corpus: Corpus) -> None:
    known = set(model.symbols)
    missing = [symbol for symbol in corpus.symbols if symbol not in known]
    if len(missing) == len(corpus.symbols):
        raise EgiError("the model knows no symbol of the messages; are both of one language?")
    if missing:
        log.warning(
            "%d of %d symbols, such as %s, are rare or unseen and get the zero vector",
            len(missing),
            len(corpus.symbols),
            quote(missing[0]),
        )


@torch.no_grad()
def _best_nodes(model: Diora, tokens: Ids) -> Indices:
    """The message, start and width of every node in the best trees: (3, nodes)."""
    messages, length = tokens.shape
    cells = InsideCells(tokens, length)
    # The width of each cell's best left child; ties go to the narrowest.
    best = [scores.argmax(dim=1).cpu().numpy() + 1 for scores in model.inside(cells)[1]]
    left_width = np.concatenate([np.ones(len(cells.symbols), dtype=np.int64), *best])

    level = np.stack([np.arange(messages), np.full(messages, 0), np.full(messages, length)])
    nodes = []
    while level.size:
        nodes.append(level)
        message, start, width = level
        left = left_width[cells.number[message, start, width]]
        children = np.block([[message, message], [start, start + left], [left, width - left]])
        level = children[:, children[2] > 1]
    return np.concatenate(nodes, axis=1)
