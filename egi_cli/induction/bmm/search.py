"""The two searches for the labelling with the shortest description.

Greedy merging from one label per subtree gets stuck: it memorises random languages. The default
search therefore also grows grammars from plain labellings by splitting, and then improves the
best that it has by random rounds of split, merge and relabel.
"""

from collections.abc import Callable
from functools import partial
from operator import call

import numpy as np

from egi_cli.core.arrays import Ids
from egi_cli.core.grammar import START
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.induction.bmm.moves import (
    PLAIN,
    Labelled,
    detach_symbols,
    merge,
    relabel,
    split_phrases,
)
from egi_cli.induction.kernels.forest import Shapes

_GROWTH_WEIGHT = 0.6
_GROWTH_PATIENCE = 3  # rounds without gain
_WANDER = 1.005  # a climb goes on from a result this much worse than its best
_HOPELESS = 1.08  # and is given up when this much behind another
_MEMORISED = 2  # times the bits of the best start
_MOST_SHAPES_TO_MERGE = 2_000_000


def search_paper(shapes: Shapes, progress: Progress = silent) -> Labelled:
    return _merge_shapes(shapes, True, progress)


def search_best(shapes: Shapes, seed: int, progress: Progress = silent) -> list[Labelled]:
    """The best labelling found and its rivals from other starts, cheapest first."""
    schedule = _Schedule(len(shapes.widths), progress)
    rng = np.random.default_rng(seed)
    plain = shapes.widths, np.ones_like(shapes.widths)  # a label per width, or one for all

    starts: list[Callable[[], Labelled]] = []
    if len(shapes.widths) <= _MOST_SHAPES_TO_MERGE:
        starts += [partial(search_paper, shapes), partial(_merge_shapes, shapes, False, progress)]
    starts += [partial(merge, _label_plainly(shapes, p, symbols_apart=False)) for p in plain]
    found = _ranked(list(map_in_threads(call, starts)))
    # A labelling that memorises the trees is large to keep and slow to improve.
    found = [each for each in found if each.rules.bits < _MEMORISED * found[0].rules.bits]

    climbs = [_Climb(_label_plainly(shapes, p, symbols_apart=True), rng) for p in plain]
    schedule.run(_Climb.grow, climbs, schedule.growth_rounds, _GROWTH_PATIENCE)
    found = _ranked([*found, *(climb.best for climb in climbs)])

    climbs = [_Climb(candidate, rng) for candidate in found[:2]]
    schedule.run(_Climb.vary, climbs, schedule.rounds // 10, schedule.patience)
    leader = min(climbs, key=lambda climb: climb.best.rules.bits)
    schedule.run(_Climb.vary, [leader], schedule.rounds - schedule.done, schedule.patience)
    best, *_ = _ranked([leader.best, merge(relabel(leader.best, 1.0, PLAIN))])
    return _ranked([best, *found])


class _Climb:
    """A sequence of labellings, each made from the one before, and the best among them."""

    def __init__(self, start: Labelled, rng: np.random.Generator) -> None:
        self.trees = self.best = start
        self.rng = rng.spawn(1)[0]
        self.rounds_without_gain = 0

    def grow(self) -> None:
        """Split every label. Symbols stay apart, so that rules can come to tell them apart."""
        self.trees = self._round(self.trees, 1.0, _GROWTH_WEIGHT, preterminals=False)
        self._note(self.trees)

    def vary(self) -> None:
        """Try a round with random settings, and go back to the best if it did harm."""
        pick = self.rng.choice
        trees = detach_symbols(self.trees, pick([0, 0.3, 1]), self.rng)
        tried = self._note(self._round(trees, pick([0.3, 0.6, 1]), pick([0.6, 0.8, 1]), True))
        self.trees = tried if tried.rules.bits < _WANDER * self.best.rules.bits else self.best

    def _round(
        self, trees: Labelled, fraction: float, weight: float, preterminals: bool
    ) -> Labelled:
        trees = split_phrases(trees, fraction, self.rng)
        return relabel(merge(trees, preterminals=preterminals, gdl_weight=weight), weight)

    def _note(self, trees: Labelled) -> Labelled:
        candidate = merge(trees)
        self.rounds_without_gain += 1
        if candidate.rules.bits < self.best.rules.bits:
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
            bar = min(c.best.rules.bits for c in climbs) * _HOPELESS if number else np.inf
            active = [
                c for c in active if c.rounds_without_gain < patience and c.best.rules.bits < bar
            ]


def _label_plainly(shapes: Shapes, phrases: Ids, symbols_apart: bool) -> Labelled:
    """Label shapes by their numbers in `phrases`, with a preterminal per symbol or one for all."""
    forest = shapes.forest
    labels = np.where(forest.labels == START, START, forest.leaves + phrases)
    labels[: forest.leaves] = 1 + np.arange(forest.leaves) * symbols_apart
    return Labelled.read(forest.with_labels(labels), shapes.symbols)


def _merge_shapes(shapes: Shapes, published: bool, progress: Progress) -> Labelled:
    """Merge from a label for each shape."""
    trees = Labelled.read(shapes.forest, shapes.symbols)
    return merge(trees, published=published, progress=progress)


def _ranked(candidates: list[Labelled]) -> list[Labelled]:
    """Cheapest first, keeping one of any that cost the same."""
    by_cost = {round(candidate.rules.bits, 6): candidate for candidate in reversed(candidates)}
    return [by_cost[bits] for bits in sorted(by_cost)]
