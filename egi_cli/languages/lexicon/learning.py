"""Finding the forms of a language and what they mean.

The task and its benchmark are those of CSAR (Boldt and Mortensen 2025), which picks pairs greedily
by mutual information. Here whole messages are aligned with their meanings, so entries compete.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from egi_cli.core.arrays import Ids, gather
from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.lexicon import MAX_ATTRIBUTES, Alignment, Lexicon
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.meanings import Meanings, check_aligned, distinct_pairs
from egi_cli.core.numeric import ABSENT, Names, remark_on_bins
from egi_cli.core.progress import Progress, silent
from egi_cli.languages.lexicon.entries import collect
from egi_cli.languages.lexicon.evidence import assess
from egi_cli.languages.lexicon.habits import FEW_ATTRIBUTES
from egi_cli.languages.lexicon.pairs import number_pairs
from egi_cli.languages.lexicon.ranges import with_ranges
from egi_cli.languages.lexicon.training import STARTS, Start, find_pieces

_SAMPLE = 4000
_SAMPLE_SYMBOLS = 150_000
_WIDE_SAMPLE_SYMBOLS = 20_000  # with many attributes, where a symbol costs far more
_PAIRS_FOR_A_VALUE = 10


def lexicon(
    corpus: CorpusLike,
    meanings: MeaningsLike,
    *,
    numeric: Names = (),
    categorical: Names = (),
    bins: int | None = None,
    eos: Symbol | None = None,
    drop: Symbols = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Lexicon:
    """Learn which runs of symbols stand for which values, from messages and their meanings.

    Attributes that are `numeric` or plainly continuous, and not `categorical`, are cut into ranges:
    `bins` of about equal counts, or else those that the messages tell apart.

    >>> messages = ["r o", "r x", "g o", "g x", "b o", "b x"]
    >>> found = lexicon(messages, {"colour": list("RRGGBB"), "shape": list("OXOXOX")})
    >>> found.entries[0].form, found.entries[0].meaning
    (('b',), {'colour': 'B'})
    """
    corpus, meanings = as_corpus(corpus, eos, drop), as_meanings(meanings)
    check_aligned(corpus, meanings)
    meanings, cuts = with_ranges(corpus, meanings, numeric, categorical, bins)
    found, _ = learn(corpus, meanings, seed=seed, progress=progress)
    remark_on_bins(cuts)
    attributes = tuple(a._replace(cuts=cuts.get(a.name, ())) for a in found.attributes)
    return replace(found, attributes=attributes)


def learn(
    corpus: Corpus,
    meanings: Meanings,
    *,
    evidence: bool = True,
    starts: Sequence[Start] = STARTS,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[Lexicon, Start | None]:
    """`lexicon` for attributes that are all categories, and which of the `starts` led to it.

    Translating needs no `evidence`.
    """
    check_size(corpus, meanings)
    first, copies = distinct_pairs(corpus, meanings)
    origin, counts = corpus.origin, np.bincount(copies)
    corpus, meanings = corpus.take(first), meanings.take(first)
    pairs = number_pairs(corpus, _values(meanings))
    rows = np.random.default_rng(seed).permutation(len(corpus))
    size = _sample_size(corpus, meanings)
    pieces, start = find_pieces(pairs, counts, rows, size, starts, progress)
    found = collect(corpus, meanings, pairs, counts, pieces)
    result = assess(found, corpus, meanings, pairs, counts, progress) if evidence else found.lexicon
    assert result.alignment is not None
    words, entries, _ = result.alignment
    positions, offsets = gather(words.offsets, copies)
    words = Corpus(words.symbols, words.tokens[positions], offsets, origin)
    alignment = Alignment(words, entries[positions], meanings.take(copies))
    return replace(result, alignment=alignment), start


def check_size(corpus: Corpus, meanings: Meanings) -> None:
    if not len(corpus):
        raise EgiError("there are no messages to learn from")
    corpus.refuse_longer_than(MAX_CHART_LENGTH, "a lexicon")
    if len(meanings.attributes) > MAX_ATTRIBUTES:
        raise EgiError(
            f"the meanings have {len(meanings.attributes):,} attributes, past the limit of"
            f" {MAX_ATTRIBUTES} for a lexicon; leave some columns out"
        )


def _values(meanings: Meanings) -> Ids:
    """As in `Pairs`. A value that all meanings share needs no form, so it counts as absent."""
    values, total = np.empty_like(meanings.codes), 0
    for attribute, names in enumerate(meanings.values):
        numbers = [-1 if name in ABSENT else total + i for i, name in enumerate(names)]
        values[:, attribute] = np.array(numbers)[meanings.codes[:, attribute]]
        total += len(names)
    if not (constant := (values == values[0]).all(axis=0)).all():
        values[:, constant] = -1
    return values


def _sample_size(corpus: Corpus, meanings: Meanings) -> int:
    """How many distinct pairs to learn from; the rest are aligned once, at the end."""
    most_values = max(len(np.unique(codes)) for codes in meanings.codes.T)
    wanted = _SAMPLE
    if len(meanings.attributes) > FEW_ATTRIBUTES:
        wanted = min(wanted, int(_WIDE_SAMPLE_SYMBOLS / corpus.lengths.mean()))
    wanted = max(wanted, _PAIRS_FOR_A_VALUE * most_values)
    return min(len(corpus), wanted, int(_SAMPLE_SYMBOLS / corpus.lengths.mean()))
