"""The whole search: which proposals are made, on which messages, and what goes on from them."""

from functools import cached_property, partial

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.progress import Progress
from egi_cli.core.treebank import Treebank
from egi_cli.induction.induce.climb import Proposal
from egi_cli.induction.induce.descent import LEAST_GAIN
from egi_cli.induction.induce.low_rank import Size
from egi_cli.induction.induce.proposals import (
    LONGEST_FOR_EM,
    PLAIN_TREES,
    Labeller,
    from_em,
    unfolded,
)
from egi_cli.induction.induce.race import Race
from egi_cli.induction.induce.sample import Reparser, Sample
from egi_cli.induction.induce.shape import SIDES, Side

_SAMPLE_MESSAGES, _SAMPLE_SPLITS, _FEWEST_MESSAGES = 10_000, 2e7, 100
_STARTS, _SMALL = 6, Size(labels=32, slots=64, steps=200)
_LARGER = (Size(64, 128, 250), Size(96, 256, 300))
_EM_WORK = 14e6  # for the starts of one size
_CHAIN = Size(48, 96, 300)
_QUICK = 0.5  # under this effort, neither `label-bmm` nor larger models are run
_AGREED = 1.002  # two climbs that end this close have probably found one grammar
_FLAT = 0.95  # a grammar that is not this far under the templates has found no nesting
_CLEAR_GAIN = 0.99
_CLOSE = 1.03  # a finite-state grammar within this of the free one may lead it somewhere
_MOST_EXCHANGES = 3
_RERUNS = 2  # kinds of trees that are labelled again on all the messages, and climbs that follow


class Search:
    """Learns on a sample of the distinct messages, and then fits what it found to all of them."""

    def __init__(
        self, corpus: Corpus, given: Treebank | None, effort: float, seed: int, progress: Progress
    ) -> None:
        self._effort, rng = effort, np.random.default_rng(seed)
        self._plain = PLAIN_TREES if effort >= _QUICK else ()
        first, numbers = corpus.distinct_rows()
        everything = Sample(corpus.take(first), np.bincount(numbers))
        self._whole = self._part = Race(everything, effort, rng, progress)
        self._whole_labeller = self._labeller = Labeller(self._whole, corpus, given, seed)
        rows = _draw_sample(everything.corpus, effort, rng)
        if len(rows) < len(everything):
            self._part = Race(everything.take(rows), effort, rng, progress)
            self._labeller = Labeller(self._part, corpus.take(np.isin(numbers, rows)), given, seed)
        self._rival_bits = self._whole_rival_bits = np.inf

    def free(self) -> Proposal:
        """The best grammar of any shape for the sample."""
        small = _SMALL._replace(steps=int(_SMALL.steps * min(1, 0.5 + self._effort)))
        starts = max(1, round(min(_STARTS * self._effort, self._affordable(small))))
        chains: list[tuple[Size, Side]] = [(_CHAIN, "first")] * (self._effort >= _QUICK)
        proposals = self._from_em([*[(small, None)] * starts, *chains])
        proposals += self._labeller.proposals(self._plain, finite=False)
        self._rival_bits = min((each.grammar.bits for each in proposals), default=np.inf)
        best, *others = self._part.shorten(
            [Proposal(grammar) for grammar, _ in [*proposals, (self._templates, None)]]
        )
        bits = best.grammar.bits
        agreed = any(other.grammar.bits < _AGREED * bits for other in others)
        if agreed or bits > _FLAT * self._templates.bits or self._effort < _QUICK:
            return best
        # The language is hard. Many even layers of phrases are one cause, and many labels another.
        balanced = [Proposal(self._labeller.grammar("balanced"))]
        for size in (size for size in _LARGER if self._affordable(size) >= 2):
            best = self._part.shorten([best, *balanced, *self._from_em([(size, None)] * 2)])[0]
            balanced = []
            if best.grammar.bits > _CLEAR_GAIN * bits:
                break
            bits = best.grammar.bits
        return best

    def both(self) -> tuple[Proposal, Proposal]:
        """The best grammar for the sample, and the best finite-state one."""
        race, free = self._part, self.free()
        proposals = self._from_em([(_CHAIN, s) for s in SIDES * max(1, round(2 * self._effort))])
        proposals += self._labeller.proposals(self._plain, finite=True)
        proposals += [Proposal(self._templates, side) for side in SIDES]
        for _ in range(_MOST_EXCHANGES):
            finite = race.shorten([*unfolded(race.sample, free.grammar), *proposals])[0]
            if finite.grammar.bits > _CLOSE * free.grammar.bits:
                break
            freed = race.shorten([Proposal(finite.grammar)])[0]
            if freed.grammar.bits > free.grammar.bits - LEAST_GAIN:
                break
            free, proposals = freed, [finite]
            if finite.grammar.bits < _AGREED * free.grammar.bits:
                break
        return free, finite

    def finish(self, found: Proposal) -> CountedGrammar:
        """Fit a grammar to all the messages, and reparse until its trees are its best parses."""
        reparser = Reparser(self._whole.sample)
        grammar = found.grammar if self._part is self._whole else self._fit_to_all(found, reparser)
        while (reparsed := reparser.reparse(grammar)).bits < grammar.bits - LEAST_GAIN:
            grammar = reparsed
        return reparsed

    @cached_property
    def _templates(self) -> CountedGrammar:
        return self._part.templates(self._rival_bits)

    @cached_property
    def _whole_templates(self) -> CountedGrammar:
        return self._whole.templates(self._whole_rival_bits)

    def _fit_to_all(self, found: Proposal, reparser: Reparser) -> CountedGrammar:
        """Cover the other messages, and propose again what would have won if rules were free."""
        bits, side = found.grammar.bits, found.side
        covered = Proposal(reparser.cover(*found), side)
        self._whole_rival_bits = covered.grammar.bits
        hopeful = [trees for trees in self._plain if self._labeller.grammar(trees).ddl < bits]
        hopeful.sort(key=lambda trees: self._labeller.grammar(trees).bits)
        others = self._whole_labeller.proposals(hopeful[:_RERUNS], finite=side is not None)
        if self._templates.ddl < bits:
            others.append(Proposal(self._whole_templates, side))
        ranked = sorted([covered, *others], key=lambda each: each.grammar.bits)
        ahead = [each for each in ranked[:_RERUNS] if each.grammar.bits <= covered.grammar.bits]
        return self._whole.shorten(ahead)[0].grammar

    def _affordable(self, size: Size) -> float:
        """How many starts of EM there is time for."""
        lengths = np.minimum(self._part.sample.corpus.lengths, LONGEST_FOR_EM)
        return self._effort * _EM_WORK / size.work(lengths)

    def _from_em(self, starts: list[tuple[Size, Side]]) -> list[Proposal]:
        race = self._part
        jobs = [partial(from_em, race.sample, size, race.generator(), s) for size, s in starts]
        grammars = race.run("Looking for phrases", jobs)
        return [Proposal(g, side) for g, (_, side) in zip(grammars, starts, strict=True) if g]


def _draw_sample(distinct: Corpus, effort: float, rng: np.random.Generator) -> Indices:
    """The rows of as many messages as can be parsed often."""
    rows = rng.permutation(len(distinct))[: int(_SAMPLE_MESSAGES * np.clip(effort, 0.2, 10))]
    splits = np.cumsum(distinct.lengths[rows] ** 3 / 6)
    return np.sort(rows[: max(int(splits.searchsorted(_SAMPLE_SPLITS * effort)), _FEWEST_MESSAGES)])
