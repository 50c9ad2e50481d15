"""From messages to their grammar."""

from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from egi_cli import __version__
from egi_cli.chart import ChartParser
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import one_blas_thread
from egi_cli.core.treebank import Treebank
from egi_cli.induction.induce.search import Search
from egi_cli.induction.labelling import Labelling

Shape = Literal["any", "finite-state"]

_MOST_EFFORT = 1000


class Rivals(NamedTuple):
    """The shortest grammar found, and the shortest that is finite-state, which may be the same."""

    free: Labelling
    finite_state: Labelling


def induce(
    corpus: CorpusLike,
    *,
    trees: Treebank | None = None,
    shape: Shape = "any",
    effort: float = 1.0,
    seed: int = 0,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Labelling:
    """Find the grammar and the trees that together describe the messages in the fewest bits.

    `trees` is one more place to start from. With the `shape` `"finite-state"`, a rule has at most
    one phrasal child, always first or always last. `effort` trades time for bits.
    """
    if shape not in get_args(Shape):
        raise EgiError(f"the shape is 'any' or 'finite-state', not {quote(shape)}")
    corpus = as_corpus(corpus, eos, drop)
    search = _prepare(corpus, trees, effort, seed, progress)
    with one_blas_thread():
        grammar = search.finish(search.free() if shape == "any" else search.both()[1])
    return _labelling(corpus, trees, effort, seed, grammar, shape)


def induce_rivals(
    corpus: Corpus,
    *,
    trees: Treebank | None = None,
    effort: float = 1.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Rivals:
    """Search under both shapes, feeding each one's result to the other until neither gains."""
    search = _prepare(corpus, trees, effort, seed, progress)
    with one_blas_thread():
        grammars = list(map(search.finish, search.both()))
    free, finite = map(partial(_labelling, corpus, trees, effort, seed), grammars, get_args(Shape))
    return Rivals(min(finite, free, key=lambda found: found.bits), finite)


def _prepare(
    corpus: Corpus, trees: Treebank | None, effort: float, seed: int, progress: Progress
) -> Search:
    if not 0 < effort <= _MOST_EFFORT:
        raise EgiError(f"the effort must be above 0 and at most {_MOST_EFFORT:,}, not {effort:g}")
    if not len(corpus):
        raise EgiError("there are no messages to find a grammar for")
    corpus.refuse_longer_than(MAX_CHART_LENGTH, "induce")
    if trees is not None:
        trees = trees.take(np.flatnonzero(trees.parsed))
        if not len(trees):
            raise EgiError("there are no trees to start from")
        for row in np.flatnonzero(trees.corpus.rows_in(corpus) < 0)[:1].tolist():
            raise EgiError(f"{trees.corpus.locate(row)}: this tree is over none of the messages")
    return Search(corpus, trees, effort, seed, progress)


def _labelling(
    corpus: Corpus,
    trees: Treebank | None,
    effort: float,
    seed: int,
    counted: CountedGrammar,
    shape: Shape,
) -> Labelling:
    options = f"--shape {shape} --effort {effort:g} --seed {seed}"
    given = "" if trees is None else " --from TREEBANK"
    grammar, _ = counted.named(f"egi {__version__} induce {options}{given}")
    return Labelling(grammar, counted.bits, lambda: ChartParser(grammar).best_parses(corpus))
