"""Dealing time out among searches by their own clocks of work, never by the real one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from egi_cli.core.arrays import Floats
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.progress import Progress
from egi_cli.core.threads import map_in_threads, run_jobs
from egi_cli.induction.induce.climb import Climb, Proposal
from egi_cli.induction.induce.sample import Sample
from egi_cli.induction.induce.templates import TemplateSearch

Result = TypeVar("Result")

# For each heat: its units of work, and then how many climbs go on, if within this of the best.
_HEATS = ((0.08, 6, 1.25), (0.15, 4, 1.12), (0.25, 2, 1.06))
_LAP, _MOST_LAPS = 0.35, 5  # of the final, which has two climbs
_PATIENCE = 40  # kicks without gain, and two more for each rule
_HOPELESS_START = 1.35  # times the best, even without the cost of its rules
_WORTHWHILE = 1e-4  # share of the bits that a lap must save
_STRIKING, _OVERTIME = 2e-3, 4  # while laps save this share, there may be this many times more
_TEMPLATE_PATIENCE = 40  # rounds without gain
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
        return run_jobs(activity, jobs, self._progress)

    def shorten(self, proposals: list[Proposal]) -> list[Proposal]:
        """Run ever fewer climbs for ever longer. Returns where each has got to, the best first."""
        limit = _HOPELESS_START * min(each.grammar.bits for each in proposals)
        climbs = [self._climb(each) for each in proposals if each.grammar.ddl <= limit]
        field = climbs
        for units, size, margin in _HEATS:
            hopes = self._advance("Shortening the proposals", field, units)
            order, bar = np.argsort(hopes.round(3), kind="stable"), margin * min(map(_bits, field))
            field = [field[i] for i in order[:size] if hopes[i] <= bar]

        # In the final the leader runs beside a climb that is catching up, or else its own twin.
        for lap in range(1, _OVERTIME * self._laps + 1):
            before = np.array(list(map(_bits, field)))
            self._advance("Shortening the best grammars", field, _LAP)
            gains = before - list(map(_bits, field))
            number = min(range(len(climbs)), key=lambda i: _bits(climbs[i]))
            leader = climbs[number] = min(climbs[number], *field, key=_bits)
            if gains.max() < (_WORTHWHILE if lap < self._laps else _STRIKING) * _bits(leader):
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
            idle = search.steps_without_gain >= _TEMPLATE_PATIENCE
            if idle or before - 3 * gain > 1.02 * rival_bits:
                break
        return search.best

    def _advance(self, activity: str, climbs: list[Climb], units: float) -> Floats:
        """Step the climbs. Returns the bits that each would have if it gained as much again."""

        def run(climb: Climb) -> float:
            if not climb.work:
                climb.step()
            before = climb.best.bits
            _advance(climb, units * self._unit, _PATIENCE + 2 * len(climb.best))
            return 2 * climb.best.bits - before

        return np.array(self.run(activity, (partial(run, climb) for climb in climbs)))


Stepper = TypeVar("Stepper", bound=_Stepper)


def _advance(search: Stepper, work: float, patience: int) -> Stepper:
    until = search.work + work
    while search.work < until and search.steps_without_gain < patience:
        search.step()
    return search


def _bits(search: _Stepper) -> float:
    return search.best.bits
