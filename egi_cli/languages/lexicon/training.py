"""Expectation maximisation over alignments, leaving each message out of its own evidence.

Leaving one out stops memorising, and still finds a form that occurs once, as what is left over.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, batches, gather, offsets_of, row_numbers
from egi_cli.core.lexicon import fixed_order
from egi_cli.core.progress import Progress
from egi_cli.languages.lexicon.habits import (
    FEW_ATTRIBUTES,
    Totals,
    estimate,
    first_habits,
    telling_places,
)
from egi_cli.languages.lexicon.kernels.alignment import Outcome, Pass, align, lend, relink
from egi_cli.languages.lexicon.kernels.lattice import workspace
from egi_cli.languages.lexicon.kernels.seeds import propose
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM, Entries, Habits, Pairs
from egi_cli.languages.lexicon.pieces import Pieces, description_length


class Start(NamedTuple):
    """What a search expects at first; see `propose`, `Habits` and `Pass`."""

    by_position: bool = False
    fusion: float = 0.07
    unsaid: float = 0.003
    again: float = 0.001
    doubt: float = 1.0  # times the root of the number of pairs
    distinctness: float = 1.0
    constancy: float = 0.0
    sceptical: bool = False
    """Whether attributes on which no position depends are taken to go unsaid."""


# For one form a value in a fixed order, for words anywhere, and for
# languages that leave values unsaid or say them twice.
STARTS = (
    Start(by_position=True, distinctness=0.0, constancy=1.0),
    Start(),
    Start(
        by_position=True,
        fusion=0.01,
        unsaid=0.3,
        again=0.3,
        doubt=2.0,
        sceptical=True,
        constancy=1.0,
    ),
)
_ROUNDS = 10, 6  # passes
_SECOND_SEEDS = 0.3
_WARM_UP = 3  # passes before order is learnt
_WHOLE_WARM_UP = 8  # and before whole messages are; either would settle things too soon
_MARGIN = 1e-3  # with many values in a meaning, only the promising alignments are summed
_AUDIBLE, _MUTED = 3.0, 1e-3
_LAST_DOUBT = 0.3
_BATCH_SYMBOLS = 20_000


def find_pieces(
    pairs: Pairs,
    counts: Indices,
    rows: Indices,
    sample: int,
    starts: Sequence[Start],
    progress: Progress,
) -> tuple[Pieces, Start | None]:
    """The briefest alignment that a search finds, and where that search started.

    It is learnt on the first `sample` of the `rows`, and extended to the others. If none beats
    leaving every symbol stray, each message is one form.
    """
    if not len(pairs.masks):
        return Pieces.whole(pairs), None
    lesson = _Lesson(pairs, counts, rows, sample)
    nothing = Pieces.from_table(pairs, np.zeros((0, 2), np.int32))
    best, shortest = None, description_length(pairs, nothing, lesson.pair_weights)
    for number, start in enumerate(starts):
        search = _Search(lesson, start)
        for done in search.train():
            progress("Learning the lexicon", number + done, len(starts))
        pieces = search.decide(sample, progress)
        if (bits := description_length(pairs, pieces, lesson.pair_weights)) < shortest:
            best, shortest = (search, pieces, start), bits
        if best and lesson.is_plain(best[1]):
            break
    if best is None:
        return Pieces.whole(pairs), None
    search, pieces, start = best
    return search.decide(len(rows), progress) if sample < len(rows) else pieces, start


class _Lesson:
    """The pairs to learn from, and what all searches need to know of them."""

    def __init__(self, pairs: Pairs, counts: Indices, rows: Indices, sample: int) -> None:
        self.pairs, self.rows, self.taught = pairs, rows, rows[:sample]
        # Repeats show which spelling is the right one, but say little about what the parts are.
        self.weights: Floats = np.sqrt(counts[rows]) / np.sqrt(counts[self.taught]).mean()
        self.pair_weights = np.zeros(len(rows))
        self.pair_weights[self.taught] = self.weights[:sample]
        lengths, senses = np.diff(pairs.offsets), np.diff(pairs.sense_offsets)
        self.slot_offsets = offsets_of(lengths[rows])
        self.lengths = np.bincount(lengths) / len(lengths)
        self.last_forms = pairs.forms.max(axis=0)[: lengths.max()]
        self.space = workspace(pairs)
        self.occasions = np.bincount(pairs.senses, np.repeat(self.pair_weights, senses)).astype(
            float
        )
        owners, attributes = np.nonzero(pairs.values >= 0)
        values = pairs.values[owners, attributes]
        sizes = np.bincount(values, self.pair_weights[owners]).astype(float)
        self.totals = Totals(sample, sizes, np.zeros(len(sizes), np.int64))
        self.totals.attributes[values] = attributes

        tokens, offsets = gather(pairs.offsets, self.taught)
        forms = pairs.forms[tokens].astype(np.int64)
        keys = np.sort((forms * sample + row_numbers(offsets)[:, None])[forms >= 0])
        forms, slots = np.divmod(keys[np.diff(keys, prepend=-1) > 0], sample)
        self._holders = offsets_of(np.bincount(forms)), self.taught[slots]
        taught_senses = pairs.senses[gather(pairs.sense_offsets, self.taught)[0]]
        self._sense_sizes = np.bincount(taught_senses, minlength=len(pairs.masks))

    @cached_property
    def places(self) -> Floats:
        return telling_places(self.pairs, self.taught)

    def seeds(self, start: Start) -> tuple[Ids, Floats]:
        """(form, sense) pairs that go together, and their scores; see `propose`."""
        room = 48 * len(self._holders[1])
        found, scores = np.empty((room, 2), np.int32), np.empty(room)
        size = propose(
            self.pairs,
            *self._holders,
            self._sense_sizes,
            start.distinctness,
            start.fusion,
            start.constancy,
            found,
            scores,
        )
        return found[:size], scores[:size]

    def is_plain(self, pieces: Pieces) -> bool:
        """Whether each value has one form and nothing else is said, so no search can do better."""
        tokens, singles = self.slot_offsets[len(self.taught)], self.pairs.sizes == 1
        entries = np.unique(pieces.forms(self.pairs) * np.int64(len(singles)) + pieces.senses)
        return bool(
            pieces.lengths.sum() == tokens
            and singles[pieces.senses].all()
            and len(entries) == len(np.unique(pieces.senses))
        )


class _Search:
    def __init__(self, lesson: _Lesson, start: Start) -> None:
        self._lesson, pairs = lesson, lesson.pairs
        # The second round also tries forms that are in every message with a value, so that what
        # the first has glued together can come apart.
        self._seeds = [lesson.seeds(start), lesson.seeds(start._replace(constancy=1.0))]
        self._entries = _no_entries(lesson, max(len(scores) for _, scores in self._seeds))
        self._habits = first_habits(pairs, lesson.totals, start.unsaid, start.again)
        if start.by_position:
            self._habits = self._habits._replace(place=lesson.places / lesson.places.max(axis=0))
        if start.sceptical:
            mute = lesson.places.max(axis=0) < _AUDIBLE
            self._habits.unsaid[mute[lesson.totals.attributes]] = 1
            self._habits.place[:, mute] = _MUTED
            self._seeds = [
                (found[kept], scores[kept])
                for found, scores in self._seeds
                for kept in [pairs.masks[found[:, 1]] & mute @ (1 << np.arange(len(mute))) == 0]
            ]
        self._doubt = start.doubt * len(lesson.taught) ** 0.5
        self._whole_share = 1.0

    def train(self) -> Iterator[float]:
        """Yields how much is done. In each round doubt rises, and weak entries die."""
        done, entries, sample = 0, self._entries, len(self._lesson.taught)
        for passes, (found, scores) in zip(_ROUNDS, self._seeds, strict=True):
            lend(entries, found, scores * (_SECOND_SEEDS if done else 1.0))
            for number in range(passes):
                plan = self._plan(self._doubt * min(1, 2 * number / passes), trust=float(done > 0))
                outcome = self._outcome()
                for _ in self._align(plan, sample, outcome):
                    yield done / sum(_ROUNDS)
                self._update(outcome, done)
                entries.seed[: entries.free[1]] = 0
                relink(entries)
                done += 1
        for _ in self._align(self._final_plan(), sample, self._outcome()):
            yield 1

    def decide(self, slots: int, progress: Progress) -> Pieces:
        """The best alignment of the first `slots` rows."""
        outcome = self._outcome()
        relink(self._entries)
        for done in self._align(self._final_plan(), slots, outcome):
            if slots > len(self._lesson.taught):
                progress("Aligning", done, slots)
        return Pieces.from_table(self._lesson.pairs, outcome.pieces)

    def _final_plan(self) -> Pass:
        return self._plan(_LAST_DOUBT * self._doubt, trust=1.0)._replace(decide=True)

    def _plan(self, doubt: float, trust: float) -> Pass:
        lesson, habits = self._lesson, self._habits
        return Pass(
            rows=lesson.rows,
            weights=lesson.weights,
            habits=habits,
            later=fixed_order(habits.order) @ (1 << np.arange(len(habits.order))),
            lengths=lesson.lengths * self._whole_share,
            doubt=doubt / (1 + habits.novel),
            trust=trust,
            margin=_MARGIN if lesson.pairs.sizes.max() > FEW_ATTRIBUTES else 0.0,
            decide=False,
        )

    def _outcome(self) -> Outcome:
        counts = Habits(*(np.zeros(table.shape) for table in self._habits))
        pieces = np.zeros((len(self._lesson.pairs.tokens), 2), np.int32)
        return Outcome(counts, np.zeros(counts.novel.shape), pieces)

    def _align(self, plan: Pass, slots: int, outcome: Outcome) -> Iterator[int]:
        lesson = self._lesson
        for first, last in batches(lesson.slot_offsets[: slots + 1], _BATCH_SYMBOLS):
            align(lesson.pairs, self._entries, plan, first, last, *lesson.space, outcome)
            yield last

    def _update(self, outcome: Outcome, passes: int) -> None:
        lesson, entries, old = self._lesson, self._entries, self._habits
        # A novel form is as long as established ones are; else it would swallow stray symbols.
        uses = entries.total[: entries.free[1]]
        established = np.flatnonzero(uses > 1)
        lengths = np.searchsorted(lesson.last_forms, entries.form[established])
        shares = 1 / (1 + (1.5 / uses[established]) ** 2)
        counts = outcome.counts._replace(
            length=np.bincount(lengths, shares, LONGEST_FORM).astype(float)
        )
        habits = estimate(counts, outcome.openings, lesson.totals, lesson.pairs.rarity)
        self._whole_share = counts.novel[-1].sum() / len(lesson.taught)
        if passes < _WHOLE_WARM_UP:
            habits.novel[-1], self._whole_share = old.novel[-1], max(0.1, self._whole_share)
        if passes < _WARM_UP:
            habits = habits._replace(place=old.place, order=old.order)
        self._habits = habits


def _no_entries(lesson: _Lesson, seeds: int) -> Entries:
    shape = len(lesson.taught), 24 + 6 * int(lesson.pairs.sizes.max())
    ids = np.zeros((3, seeds + shape[0] * shape[1]), np.int32)
    return Entries(
        first=np.full(lesson.last_forms[-1] + 1, -1, np.int32),
        next=ids[0],
        form=ids[1],
        sense=ids[2],
        total=np.zeros(ids.shape[1]),
        seed=np.zeros(ids.shape[1]),
        free=np.array([-1, 0], np.int32),
        sense_total=np.zeros(len(lesson.occasions)),
        occasions=lesson.occasions,
        used=np.full(shape, -1, np.int32),
        uses=np.zeros(shape),
        fit=np.full(len(lesson.rows), 0.1),
    )
