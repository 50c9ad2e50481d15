"""Whether a lexicon that is learnt on some meanings can read the messages of others."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, column_numbers, offsets_of
from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import Lexicon
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.core.numeric import ABSENT, Names
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import run_jobs, thread_count
from egi_cli.languages.lexicon.learning import check_size, learn
from egi_cli.languages.lexicon.ranges import with_ranges
from egi_cli.languages.lexicon.reading import read_messages
from egi_cli.languages.lexicon.training import STARTS, Start
from egi_cli.measures.interpretation.distances import message_distances

LEVEL = 0.01
"""The chance that any attribute beats the shuffles, when messages are unrelated to meanings."""
FEWEST_MEANINGS = 6
_SHUFFLES = 999
_LEAVE_ONE_OUT = 40  # meanings, at most
_FOLDS = 5
_ENOUGH_MEANINGS = 150  # once this many are tested, no more folds are
_TESTED_MEANINGS, _TESTED_ROWS = 500, 2000
_TRAINING_SYMBOLS = 40_000  # of all folds together
_FEWEST_TRAINING_ROWS, _ROWS_FOR_A_VALUE = 200, 8
_QUERIES = 400
_LOOKUP_STEPS = 2e8


class Accuracy(NamedTuple):
    """How well one attribute is read."""

    right: float
    chance: float
    """What always giving the commonest value would get."""
    p: float
    """Against shuffled meanings, corrected for the number of attributes."""
    cases: int

    @property
    def lift(self) -> float:
        """`right` on a scale from chance, 0, to 1."""
        return (self.right - self.chance) / (1 - self.chance)

    @property
    def beats_shuffles(self) -> bool:
        return self.p <= LEVEL and self.right > self.chance


class Generalisation(NamedTuple):
    """Each attribute that varies has an accuracy, or None if it could not be tested."""

    unseen: dict[str, Accuracy | None]
    """Of a lexicon, on meanings that it was not learnt from. The cases are meanings."""
    seen: dict[str, Accuracy | None]
    """Of the nearest other message, where the meaning occurs again. The cases are messages."""
    meanings: int
    """How many distinct ones there are."""
    leave_one_out: bool

    @property
    def score(self) -> float | None:
        """The mean lift on unseen meanings: 0 is chance and 1 is perfect."""
        lifts = [accuracy.lift for accuracy in self.unseen.values() if accuracy]
        return max(0.0, sum(lifts) / len(lifts)) if lifts else None


def generalisation(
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
) -> Generalisation:
    """Learn lexicons on some meanings, and translate the messages of meanings never seen.

    Up to 40 meanings are left out one at a time, and more a fifth at a time. The work is bounded,
    by sampling. A meaning is not new for differing in an attribute that messages say nothing
    about, so if there are such attributes the others are tested again without them.
    """
    corpus, meanings = as_corpus(corpus, eos, drop), as_meanings(meanings)
    check_aligned(corpus, meanings)
    meanings = with_ranges(corpus, meanings, numeric, categorical, bins)[0]
    varying = [a for a, codes in enumerate(meanings.codes.T) if len(np.unique(codes)) > 1]
    if not varying:
        return Generalisation({}, {}, min(1, len(corpus)), False)
    meanings, rng = meanings.select(varying), np.random.default_rng(seed)
    check_size(corpus, meanings)
    whole = _test(corpus, meanings, rng, progress)
    told = [
        a
        for a, name in enumerate(meanings.attributes)
        if any(test and test.beats_shuffles for test in (whole.unseen[name], whole.seen[name]))
    ]
    if not 1 < len(told) < len(varying):
        return whole
    part = _test(corpus, meanings.select(told), rng, progress)
    if part.score is None:
        return whole
    return part._replace(unseen=whole.unseen | part.unseen, seen=whole.seen | part.seen)


def _test(
    corpus: Corpus, meanings: Meanings, rng: np.random.Generator, progress: Progress
) -> Generalisation:
    first, groups = meanings.distinct_rows()
    names = meanings.attributes
    unseen: list[Accuracy | None] = [None] * len(names)
    if len(names) > 1 and len(first) >= FEWEST_MEANINGS:
        rows, guesses = _translate_unseen(corpus, meanings, groups, rng, progress)
        unseen = _accuracies(guesses, meanings.codes[rows], groups[rows], rng)
    rows, guesses = _look_up(corpus, meanings, groups, rng)
    seen = _accuracies(guesses, meanings.codes[rows], rows, rng)
    by_name = (dict(zip(names, tests, strict=True)) for tests in (unseen, seen))
    return Generalisation(next(by_name), next(by_name), len(first), len(first) <= _LEAVE_ONE_OUT)


def _folds(count: int, rng: np.random.Generator) -> list[Indices]:
    """The meanings to leave out in turn."""
    order = rng.permutation(count)
    if count <= _LEAVE_ONE_OUT:
        return list(order[:, None])
    size = min(_TESTED_MEANINGS, -(-count // _FOLDS))
    return [order[at : at + size] for at in range(0, min(count, _ENOUGH_MEANINGS), size)]


def _translate_unseen(
    corpus: Corpus,
    meanings: Meanings,
    groups: Indices,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Indices, Ids]:
    """The rows tested, and their values as read; -1 if training lacked the true value."""
    folds, order = _folds(int(groups.max()) + 1, rng), rng.permutation(len(corpus))
    most_values = max(len(np.unique(codes)) for codes in meanings.codes.T)
    budget = int(_TRAINING_SYMBOLS / corpus.lengths.mean())
    size = max(budget // len(folds), min(_FEWEST_TRAINING_ROWS, budget // 2))
    size = max(size, min(_ROWS_FOR_A_VALUE * most_values, 2 * budget))
    # Every meaning's first row comes before any meaning's second, so samples keep rare meanings.
    by_meaning = order[np.argsort(groups[order], kind="stable")]
    turns = np.empty_like(order)
    turns[by_meaning] = column_numbers(offsets_of(np.bincount(groups)))
    order = order[np.argsort(turns[order], kind="stable")]

    def translate(fold: Indices, starts: Sequence[Start]) -> tuple[Indices, Ids, Start | None]:
        left_out = np.isin(groups[order], fold)
        training, rows = order[~left_out][:size], order[left_out][: _TESTED_ROWS // len(folds)]
        pairs = corpus.take(training), meanings.take(training)
        lexicon, start = learn(*pairs, evidence=False, starts=starts)
        return rows, np.column_stack(list(_read(lexicon, corpus, meanings, training, rows))), start

    # Folds of many meanings are alike, so only the search that wins the first is run on the rest.
    first = translate(folds[0], STARTS)
    starts = [first[2]] if first[2] and len(folds) <= _FOLDS else STARTS
    jobs = (partial(translate, fold, starts) for fold in folds[1:])
    # On all cores even within a job of `score`, whose other jobs are done by now.
    others = run_jobs("Translating unseen meanings", jobs, progress, thread_count())
    tested, guesses, _ = zip(first, *others, strict=True)
    return np.concatenate(tested), np.concatenate(guesses)


def _read(
    lexicon: Lexicon, corpus: Corpus, meanings: Meanings, training: Indices, rows: Indices
) -> Iterator[Ids]:
    """Each attribute's values. Where none is read, the guess is the likeliest to go unsaid."""
    reading = read_messages(lexicon, corpus.take(rows)).values
    for attribute, names, codes, read in zip(
        lexicon.attributes, meanings.values, meanings.codes.T, reading.T, strict=True
    ):
        counts = np.bincount(codes[training], minlength=len(names))
        number = {name: code for code, name in enumerate(names)}
        silences = np.where(np.isin(names, ABSENT), counts, counts / (counts.max() + 1))
        for value, count in attribute.unsaid.items():
            silences[number[value]] += count
        known = np.array([*map(number.__getitem__, attribute.values), silences.argmax()])
        yield np.where(counts[codes[rows]] > 0, known[read], -1)


def _look_up(
    corpus: Corpus, meanings: Meanings, groups: Indices, rng: np.random.Generator
) -> tuple[Indices, Ids]:
    """Some rows whose meaning is among the others, and the values of their nearest messages."""
    lengths = corpus.lengths
    size = max(_QUERIES, int(_LOOKUP_STEPS / _QUERIES / max(50, (lengths**2).mean())))
    order = rng.permutation(len(corpus))[: size + _QUERIES]
    later = np.ones(len(order), bool)
    later[np.unique(groups[order], return_index=True)[1]] = False
    chosen = np.flatnonzero(later)[::-1][: min(_QUERIES, len(order) // 2)]
    rows, others = order[chosen], np.delete(order, chosen)
    distances = message_distances(corpus, rows, others, "levenshtein")
    queries, nearest = np.nonzero(distances == distances.min(axis=1, keepdims=True))
    guesses = np.empty((len(rows), len(meanings.attributes)), np.int32)
    for attribute, (names, codes) in enumerate(zip(meanings.values, meanings.codes.T, strict=True)):
        keys, votes = np.unique(queries * len(names) + codes[others[nearest]], return_counts=True)
        ranked = keys[np.lexsort((-votes, keys // len(names)))]
        guesses[:, attribute] = ranked[np.diff(ranked // len(names), prepend=-1) > 0] % len(names)
    return rows, guesses


def _accuracies(
    guesses: Ids, truths: Ids, cases: Indices, rng: np.random.Generator
) -> list[Accuracy | None]:
    """Score (row, attribute) guesses. A case's rows share a weight of 1, and shuffle together."""
    figures, scores = {}, []
    for attribute, (guess, truth) in enumerate(zip(guesses.T, truths.T, strict=True)):
        kept = guess >= 0
        _, first, case = np.unique(cases[kept], return_index=True, return_inverse=True)
        values, own = np.unique(truth[kept][first], return_inverse=True)
        if len(first) < FEWEST_MEANINGS or len(values) < 2:
            continue
        shares = np.zeros((len(first), len(values)))
        found = np.searchsorted(values, guess[kept]).clip(max=len(values) - 1)
        np.add.at(shares, (case, found), (values[found] == guess[kept]) / np.bincount(case)[case])
        shuffled = rng.permuted(np.tile(own, (_SHUFFLES, 1)), axis=1)
        right: Floats = shares[np.arange(len(own)), np.vstack((own, shuffled))].mean(axis=1)
        figures[attribute] = (
            round(float(right[0]), 12),
            float(np.bincount(own).max() / len(own)),
            len(own),
        )
        scores.append((right - right.mean()) / max(right.std(), 0.25 / len(own)))
    accuracies: list[Accuracy | None] = [None] * guesses.shape[1]
    highest = np.max(scores, axis=0, initial=-np.inf)
    for (attribute, (share, chance, count)), score in zip(figures.items(), scores, strict=True):
        p = float(np.mean(highest >= score[0] - 1e-9))
        accuracies[attribute] = Accuracy(share, chance, p, count)
    return accuracies
