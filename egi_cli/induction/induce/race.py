"""Dealing time out among searches by their own clocks of work, never by the real one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.progress import Progress
from egi_cli.core.threads import map_in_threads
from egi_cli.induction.induce.climb import Climb, Proposal
from egi_cli.induction.induce.sample import Sample
from egi_cli.induction.induce.templates import TemplateSearch

Result = TypeVar("Result")

_FIRST_HEAT = 0.08
_HEATS = ((6, 0.15), (4, 0.25))  # how many climbs go on, and for how many units of work
_LAP, _MOST_LAPS = 0.35, 5  # of the final, which has two climbs
_PATIENCE = 40  # kicks without gain, and two more for each rule
_HOPELESS = 1.25  # times the best
_HOPELESS_START = 1.35  # times the best, even without the cost of its rules
_WORTHWHILE = 1e-4  # share of the bits that a lap must save
_TEMPLATE_PATIENCE = 12
_USUAL_TOKENS, _MOST_UNITS = 18_000, 5


class _Stepper(Protocol):
    best: CountedGrammar
    steps_without_gain: int

    @property
    def work(self) -> float: ...
    def step(self) -> None: ...


class Race:
    """Searches of one sample. A *unit* of work takes a second or so on 2,000 short messages."""

    def __init__(
        self, sample: Sample, effort: float, rng: np.random.Generator, progress: Progress
    ) -> None:
        self.sample, self._rng, self._progress = sample, rng, progress
        size = np.clip(len(sample.corpus.tokens) / _USUAL_TOKENS, 1, _MOST_UNITS)
        self._unit = 1e6 * float(size) * min(effort, effort**0.5)
        self._laps = max(1, round(_MOST_LAPS * effort**0.5))

    def generator(self) -> np.random.Generator:
        return self._rng.spawn(1)[0]

    def run(self, activity: str, jobs: Iterable[Callable[[], Result]]) -> list[Result]:
        """Do jobs on all cores."""
        jobs, results = list(jobs), []
        self._progress(activity, 0, len(jobs))
        for result in map_in_threads(lambda job: job(), jobs):
            results.append(result)
            self._progress(activity, len(results), len(jobs))
        return results

    def shorten(self, proposals: list[Proposal]) -> list[Proposal]:
        """Run ever fewer climbs for ever longer. Returns where each has got to, the best first."""
        limit = _HOPELESS_START * min(each.grammar.bits for each in proposals)
        climbs = [self._climb(each) for each in proposals if each.grammar.ddl < limit]
        field = self._advance("Settling the proposals", climbs, _FIRST_HEAT)
        for size, units in _HEATS:
            field = self._advance("Shortening the grammars", field[:size], units)

        # In the final the leader runs beside a climb that is catching up, or else its own twin.
        field = field[:2]
        for _ in range(self._laps):
            before = np.array(list(map(_bits, field)))
            self._advance("Shortening the best grammars", field, _LAP)
            gains = before - list(map(_bits, field))
            number = min(range(len(climbs)), key=lambda i: _bits(climbs[i]))
            leader = climbs[number] = min(climbs[number], *field, key=_bits)
            if gains.max() < _WORTHWHILE * _bits(leader):
                break
            reach = zip(field, before - 3 * gains, strict=True)
            chasers = [
                c for c, bits in reach if c is not leader and bits < _bits(leader) and c in climbs
            ]
            field = [leader, *(chasers[:1] or [self._climb(Proposal(leader.best, leader.side))])]
        return [Proposal(climb.best, climb.side) for climb in sorted(climbs, key=_bits)]

    def _climb(self, proposal: Proposal) -> Climb:
        return Climb(self.sample, proposal, self.generator())

    def templates(self, rival_bits: float) -> CountedGrammar:
        """Search for templates, for as long as they look like catching up with a rival."""
        search = TemplateSearch(self.sample, self.generator())
        before = search.best.bits
        for lap in range(2 * self._laps):
            self._progress("Fitting templates", lap, 2 * self._laps)
            twins = [search, search.copy(self.generator())]
            work = self._unit * (_LAP if lap else _LAP / 2)
            jobs = partial(_advance, work=work, patience=_TEMPLATE_PATIENCE)
            search = min(map_in_threads(jobs, twins), key=_bits)
            gain, before = before - search.best.bits, search.best.bits
            if gain < _WORTHWHILE * before or before - 3 * gain > 1.02 * rival_bits:
                break
        return search.best

    def _advance(self, activity: str, climbs: list[Climb], units: float) -> list[Climb]:
        """Step the climbs. Returns those with hope, by where as much gain again would take them."""

        def run(climb: Climb) -> float:
            if not climb.work:
                climb.step()
            before = climb.best.bits
            _advance(climb, units * self._unit, _PATIENCE + 2 * len(climb.best))
            return 2 * climb.best.bits - before

        hopes = self.run(activity, (partial(run, climb) for climb in climbs))
        best = min(map(_bits, climbs))
        order = np.argsort(np.round(hopes, 3), kind="stable")
        return [climbs[i] for i in order if hopes[i] < _HOPELESS * best]


Stepper = TypeVar("Stepper", bound=_Stepper)


def _advance(search: Stepper, work: float, patience: int) -> Stepper:
    until = search.work + work
    while search.work < until and search.steps_without_gain < patience:
        search.step()
    return search


def _bits(search: _Stepper) -> float:
    return search.best.bits
