"""`score`: the figures of one language, quickly enough to follow a training run."""

import contextlib
import logging
import math
import threading
from collections.abc import Callable, Iterator
from operator import call
from typing import Any, NamedTuple

import numpy as np

from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.corpus import EMPTY, Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.core.numeric import Names, binned, quantities
from egi_cli.core.threads import map_in_threads
from egi_cli.formats.foreign.conversion import convert
from egi_cli.measures.generalisation import generalisation
from egi_cli.measures.independence import entropy
from egi_cli.measures.interpretation.disentanglement import (
    bag_of_symbols_disentanglement,
    positional_disentanglement,
)
from egi_cli.measures.interpretation.topography import measure_topsim
from egi_cli.measures.saving import grammar_saving
from egi_cli.measures.similarity import similarity
from egi_cli.study.judging.usage import Usage

_TOPSIM_STEPS = 1e9  # all pairs of 14,000 messages of 10 symbols

log = logging.getLogger(__name__)
_hushing = threading.RLock()


class Language(NamedTuple):
    corpus: Corpus
    meanings: Meanings | None = None
    accuracy: float | None = None


class Settings(NamedTuple):
    """What the figures depend on besides the language."""

    seed: int = 0
    numeric: Names = ()
    categorical: Names = ()
    bins: int | None = None


class MessageFigures(NamedTuple):
    messages: int
    distinct_messages: int
    symbols: int
    mean_length: float
    entropy: float
    empty_share: float
    structure: float | None


class MeaningFigures(NamedTuple):
    topsim: float | None
    posdis: float | None
    bosdis: float | None
    compositionality: float | None


ACCURACY, SIMILARITY = "accuracy", "similarity"
FIGURES = (*MessageFigures._fields, ACCURACY, *MeaningFigures._fields, SIMILARITY)
"""The keys of a row, in order."""


def score(
    messages: CorpusLike | Any,
    meanings: MeaningsLike | None = None,
    *,
    eos: Symbol | None = None,
    drop: Symbols = (),
    reference: CorpusLike | Any = None,
    numeric: Names = (),
    categorical: Names = (),
    bins: int | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """The figures of `egi score` as a flat dictionary, with NaN for one that is undefined.

    `messages` may also be an EGG interaction, which brings its meanings, its accuracy and the end
    symbol 0. `reference` is another language for the same rows, or another interaction. Nothing is
    printed or logged, and no global random state is used.

    >>> figures = score([[3, 7, 0], [0, 0, 0], [3, 7, 0], [7, 0, 5]], eos=0)
    >>> figures["distinct_messages"], figures["empty_share"], figures["structure"]
    (3, 0.25, nan)
    """

    def language(source: Any, given: MeaningsLike | None) -> Language:
        described = None if given is None else as_meanings(given)
        batch = source[0] if isinstance(source, list) and source else source
        if not (hasattr(batch, "message") and hasattr(batch, "aux")):
            return Language(as_corpus(source, eos, drop), described)
        found = convert(source, meanings=None if given is None else False, eos=eos, drop=drop)
        return Language(found.corpus, described or found.meanings, found.accuracy)

    with _no_remarks():
        other = None if reference is None else language(reference, None)
        settings = Settings(seed, numeric, categorical, bins)
        figures = figures_of(language(messages, meanings), other, settings)
    return {key: math.nan if value is None else value for key, value in figures.items()}


def figures_of(
    language: Language, reference: Language | None, settings: Settings
) -> dict[str, float | None]:
    """The `FIGURES` that there is input for. One that is undefined is None."""
    corpus, meanings, accuracy = language
    if not len(corpus):
        raise EgiError("there are no messages to score")
    if meanings is not None:
        check_aligned(corpus, meanings)
    # In the order of the row. The grammar and the lexicon take longest, and are found side by side.
    parts: list[Callable[[], dict[str, Any]]] = [
        lambda: _message_figures(corpus, settings.seed)._asdict()
    ]
    if accuracy is not None:
        parts.append(lambda: {ACCURACY: accuracy})
    if meanings is not None:
        parts.append(lambda: meaning_figures(corpus, meanings, settings)._asdict())
    if reference is not None:
        sides = corpus, reference.corpus, meanings, reference.meanings
        parts.append(lambda: {SIMILARITY: similarity(*sides, seed=settings.seed)})
    return {key: figure for part in map_in_threads(call, parts) for key, figure in part.items()}


def meaning_figures(corpus: Corpus, meanings: Meanings, settings: Settings) -> MeaningFigures:
    """For rows of other kinds too: `._asdict()` gives the columns that `score` has."""
    seed, numeric, categorical, bins = settings
    kinds: dict[str, Any] = {"numeric": numeric, "categorical": categorical}
    topsim = measure_topsim(corpus, meanings, max_steps=_TOPSIM_STEPS, seed=seed, **kinds).value
    categories = binned(meanings, quantities(meanings, **kinds), bins)[0]
    try:
        compositionality = generalisation(corpus, meanings, bins=bins, seed=seed, **kinds).score
    except EgiError as error:  # past the limits of a lexicon
        log.warning("compositionality is left empty: %s", error)
        compositionality = None
    return MeaningFigures(
        topsim,
        positional_disentanglement(corpus, categories),
        bag_of_symbols_disentanglement(corpus, categories),
        compositionality,
    )


def _message_figures(corpus: Corpus, seed: int) -> MessageFigures:
    counts, spoken = np.bincount(corpus.distinct_rows()[1]), corpus.without([EMPTY])
    return MessageFigures(
        messages=len(corpus),
        distinct_messages=len(counts),
        symbols=len(spoken.symbols),
        mean_length=float(spoken.lengths.mean()),
        entropy=entropy(counts),
        empty_share=float((spoken.lengths == 0).mean()),
        structure=None if Usage.of(corpus).collapsed else grammar_saving(corpus, seed),
    )


@contextlib.contextmanager
def _no_remarks() -> Iterator[None]:
    """Calls take turns, so that each puts back the level that its caller had set."""
    remarks = logging.getLogger("egi_cli")
    with _hushing:
        level = remarks.level
        remarks.setLevel(logging.ERROR)
        try:
            yield
        finally:
            remarks.setLevel(level)
