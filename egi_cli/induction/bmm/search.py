"""The two searches for the labelling with the shortest description.

Greedy merging from one label per subtree gets stuck: it memorises random languages. The default
search therefore also grows grammars from plain labellings by splitting, and then improves the
best that it has by random rounds of split, merge and relabel.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids
from egi_cli.core.grammar import START
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.induction.bmm.forest import Forest, Shapes
from egi_cli.induction.bmm.moves import detach_symbols, merge, relabel, settle, split
from egi_cli.induction.bmm.rules import read_rules

_GROWTH_WEIGHT = 0.6
_GROWTH_PATIENCE = 3  # rounds without gain
_WANDER = 1.005  # a climb goes on from a result this much worse than its best
_HOPELESS = 1.08  # and is given up when this much behind another
_MOST_SHAPES_TO_MERGE = 2_000_000


class Candidate(NamedTuple):
    bits: float  # GDL + DDL
    forest: Forest


def search_paper(shapes: Shapes, progress: Progress = silent) -> Forest:
    return merge(shapes.forest, published=True, progress=progress)


def search_best(shapes: Shapes, seed: int, progress: Progress = silent) -> list[Candidate]:
    """The best labelling found and its rivals from other starts, cheapest first."""
    schedule = _Schedule(len(shapes.widths), progress)
    rng = np.random.default_rng(seed)
    plain = shapes.widths, np.ones_like(shapes.widths)  # a label per width, or one for all

    starts: list[Callable[[], Forest]] = []
    if len(shapes.widths) <= _MOST_SHAPES_TO_MERGE:
        starts += [partial(search_paper, shapes), partial(merge, shapes.forest, progress=progress)]
    starts += [partial(merge, _label_plainly(shapes, p, symbols_apart=False)) for p in plain]
    found = list(map_in_threads(lambda start: _score(start()), starts))

    climbs = [_Climb(_score(_label_plainly(shapes, p, symbols_apart=True)), rng) for p in plain]
    schedule.run(_Climb.grow, climbs, schedule.growth_rounds, _GROWTH_PATIENCE)
    found = _ranked([*found, *(climb.best for climb in climbs)])

    climbs = [_Climb(candidate, rng) for candidate in found[:2]]
    schedule.run(_Climb.vary, climbs, schedule.rounds // 10, schedule.patience)
    leader = min(climbs, key=lambda climb: climb.best.bits)
    schedule.run(_Climb.vary, [leader], schedule.rounds - schedule.done, schedule.patience)
    best, *_ = _ranked([leader.best, _score(merge(settle(leader.best.forest)))])
    return _ranked([best, *found])


class _Climb:
    """A sequence of labellings, each made from the one before, and the best among them."""

    def __init__(self, start: Candidate, rng: np.random.Generator) -> None:
        self.forest, self.best = start.forest, start
        self.rng = rng.spawn(1)[0]
        self.rounds_without_gain = 0

    def grow(self) -> None:
        """Split every label. Symbols stay apart, so that rules can come to tell them apart."""
        self.forest = self._round(self.forest, 1.0, _GROWTH_WEIGHT, preterminals=False)
        self._note(self.forest)

    def vary(self) -> None:
        """Try a round with random settings, and go back to the best if it did harm."""
        pick = self.rng.choice
        forest = detach_symbols(self.forest, pick([0, 0.3, 1]), self.rng)
        tried = self._note(self._round(forest, pick([0.3, 0.6, 1]), pick([0.6, 0.8, 1]), True))
        self.forest = (tried if tried.bits < _WANDER * self.best.bits else self.best).forest

    def _round(self, forest: Forest, fraction: float, weight: float, preterminals: bool) -> Forest:
        forest = split(forest, fraction, self.rng)
        return relabel(merge(forest, preterminals=preterminals, gdl_weight=weight), weight)

    def _note(self, forest: Forest) -> Candidate:
        candidate = _score(merge(forest))
        self.rounds_without_gain += 1
        if candidate.bits < self.best.bits:
            self.best, self.rounds_without_gain = candidate, 0
        return candidate


class _Schedule:
    """Deals out a fixed number of rounds, so that the result does not depend on the clock."""

    def __init__(self, shapes: int, progress: Progress) -> None:
        # A round takes time in proportion to the shapes: small forests get more, huge ones fewer.
        self.rounds = int(min(np.clip(1e6 / shapes, 32, 48), max(32 * (2e5 / shapes) ** 0.5, 6)))
        self.growth_rounds = min(max(self.rounds // 3, 10), self.rounds // 2)
        self.patience = int(np.clip(1e5 / shapes, 4, 12))
        self.done = 0
        self._progress = progress

    def run(
        self, step: Callable[[_Climb], None], climbs: list[_Climb], rounds: int, patience: int
    ) -> None:
        """Step the climbs side by side, dropping those that stall or fall far behind."""
        active = climbs
        for number in range(rounds):
            for _ in map_in_threads(step, active):
                self.done += 1
                self._progress("Splitting and merging labels", self.done, self.rounds)
            bar = min(c.best.bits for c in climbs) * _HOPELESS if number else np.inf
            active = [c for c in active if c.rounds_without_gain < patience and c.best.bits < bar]


def _label_plainly(shapes: Shapes, phrases: Ids, symbols_apart: bool) -> Forest:
    """Label shapes by their numbers in `phrases`, with a preterminal per symbol or one for all."""
    forest = shapes.forest
    labels = np.where(forest.labels == START, START, forest.leaves + phrases)
    labels[: forest.leaves] = 1 + np.arange(forest.leaves) * symbols_apart
    return forest.with_labels(labels)


def _score(forest: Forest) -> Candidate:
    rules = read_rules(forest)
    return Candidate(rules.gdl() + rules.ddl(), forest)


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Cheapest first, keeping one of any that cost the same."""
    by_cost = {round(candidate.bits, 6): candidate for candidate in reversed(candidates)}
    return [by_cost[bits] for bits in sorted(by_cost)]
