"""Iterated local search from one proposal: kick, descend, and keep the result if it is good."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.induction.induce.descent import LEAST_GAIN, fold_some, inline_some, merge
from egi_cli.induction.induce.kicks import KICKS, Kick, Kicks
from egi_cli.induction.induce.sample import Reparser, Sample
from egi_cli.induction.induce.shape import Side, has_shape

_SLACK = 10.0  # bits that an accepted result may lose, on average
_FIRST_PRESSURES = (0.3, 0.6, 1.0)
_PRESSURES = (0.0, 0.3, 1.0, 2.0)
_REPARSE_FIRST = 0.35  # how often a kick is followed by reparsing, before the descent can undo it
_MOST_GROWTH, _SPARE_RULES = 3, 200  # a kick is given up if, even merged, it has more rules
_MOST_ROUNDS = 6  # of descent and reparsing, after one kick
_CATCHING_UP = 3  # a round goes on if this many more like it would reach the present grammar
_ODDS = np.array(list(KICKS.values())) / sum(KICKS.values())


class Proposal(NamedTuple):
    """A grammar counted on trees of a sample, and the side that its phrases must keep to."""

    grammar: CountedGrammar
    side: Side = None


class Climb:
    """`best` is the shortest grammar so far, and `work` the time spent, in about microseconds."""

    def __init__(self, sample: Sample, start: Proposal, rng: np.random.Generator) -> None:
        self.best = self._current = start.grammar
        self.side, self.steps_without_gain = start.side, 0
        self._rng, self._reparser = rng, Reparser(sample)
        self._kicks: Kicks | None = None
        self._last_kick: Kick | None = None
        self._settled = False
        self._seen: set[float] = set()
        self._own_work = 0.0

    @property
    def work(self) -> float:
        return self._own_work + self._reparser.work

    def step(self) -> None:
        """Settle the proposal; from then on, kick the grammar and settle it again."""
        if self._settled:
            grammar = self._kick()
        else:
            grammar, self._settled = self._current, True
            for pressure in _FIRST_PRESSURES:
                self._own_work += 300 + len(grammar.rhs)
                grammar = self._reparser.reparse(merge(grammar, self.side, pressure), pressure)
            grammar = self._settle(min(grammar, self.best, key=_bits), np.inf)
        self.steps_without_gain += 1
        changed = abs(grammar.bits - self._current.bits) > LEAST_GAIN
        limit = max(self._current.bits, self.best.bits + _SLACK * self._rng.exponential())
        if changed and grammar.bits < limit:
            self._current, self._kicks = grammar, None
        if grammar.bits < self.best.bits - LEAST_GAIN:
            self.best, self.steps_without_gain = grammar, 0

    def _kick(self) -> CountedGrammar:
        if self._kicks is None:
            self._kicks = Kicks(self._reparser.parses(self._current), self.side, self._rng)
        if self._last_kick is None or self.steps_without_gain:  # a kick that gains is used again
            self._last_kick = list(KICKS)[self._rng.choice(len(KICKS), p=_ODDS)]
        kick = self._last_kick
        grammar = kick(self._kicks)
        tokens = len(self._reparser.sample.corpus.tokens)
        self._own_work += 300 + tokens * (0.3 if kick is Kicks.halve_labels else 0.04)
        most_rules = _MOST_GROWTH * len(self._current) + _SPARE_RULES
        if len(grammar) > most_rules:
            self._own_work += 2 * len(grammar.rhs)
            grammar = merge(grammar, self.side)
        if len(grammar) > most_rules or not has_shape(grammar, self.side):
            return self._current
        if kick is Kicks.ban or self._rng.random() < _REPARSE_FIRST:
            grammar = self._reparser.reparse(grammar, self._rng.choice(_PRESSURES[:2]))
        return self._settle(grammar.pruned(), self._current.bits)

    def _settle(self, grammar: CountedGrammar, goal: float) -> CountedGrammar:
        """Descend and reparse by turns, while that gains and might reach the goal."""
        grammar = self._descend(grammar)
        for _ in range(_MOST_ROUNDS):
            if round(grammar.bits, 4) in self._seen:
                break
            self._seen.add(round(grammar.bits, 4))
            reparsed = self._reparser.reparse(grammar, self._rng.choice(_PRESSURES))
            if abs(reparsed.bits - grammar.bits) < LEAST_GAIN:
                break
            reparsed = self._descend(reparsed)
            gain = grammar.bits - reparsed.bits
            grammar = min(grammar, reparsed, key=_bits)
            if gain < 1 or grammar.bits - _CATCHING_UP * gain > goal:
                break
        return grammar

    def _descend(self, grammar: CountedGrammar) -> CountedGrammar:
        while round(grammar.bits, 4) not in self._seen:
            merged = inline_some(merge(grammar, self.side))
            self._own_work += 900 + 4 * len(grammar.rhs)
            grammar = fold_some(merged, self.side)
            if grammar is merged:
                break
        return grammar


def _bits(grammar: CountedGrammar) -> float:
    return grammar.bits
