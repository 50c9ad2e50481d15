"""The paper's method on a language's distinct messages, and on each of its baselines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.core.progress import Progress
from egi_cli.core.threads import run_jobs
from egi_cli.core.treebank import Treebank
from egi_cli.formats.tables import Table, number, percent
from egi_cli.formats.treebank import read_treebank
from egi_cli.languages.baselines import BASELINES, Baseline
from egi_cli.study.figures import Bar
from egi_cli.study.judging.baselines import Comparison, same_shape_share
from egi_cli.study.judging.claim import Chart, Claim
from egi_cli.study.judging.predictors import simple_models
from egi_cli.study.running.methods import METHODS, Run, run_method
from egi_cli.study.running.samples import Sample

Key = TypeVar("Key")
Value = TypeVar("Value")

Trial = dict[str, Run]
"""One sample's grammar for each kind of trees. Kinds whose trees are equal share a run."""

_PLAIN_SHAPES = ("flat", "left", "right")
_ONE_SHAPE = 0.95


@dataclass(frozen=True)
class Pool:
    """Does batches of jobs in threads, and reports how many are done."""

    threads: int | None
    progress: Progress

    def do(self, activity: str, jobs: Mapping[Key, Callable[[], Value]]) -> dict[Key, Value]:
        results = run_jobs(activity, jobs.values(), self.progress, self.threads)
        return dict(zip(jobs, results, strict=True))


class Ladder:
    """The grammars of a language, with every kind of trees, and of its baselines' replicates."""

    def __init__(self, sample: Sample, with_baselines: bool, pool: Pool) -> None:
        self.sample, kinds = sample, BASELINES if with_baselines else ()
        self._firsts = pool.do("Drawing baselines", {k: partial(sample.draw, k, 1) for k in kinds})
        trials = try_all_trees([sample, *self._firsts.values()], pool)
        self.trial = trials[sample]
        self.baselines = {kind: [trials[first]] for kind, first in self._firsts.items()}

        def replicate(kind: Baseline, number: int) -> Trial:
            trees = _cheapest_trees(self.baselines[kind][0])
            return {trees: run_method(trees, sample.draw(kind, number))}

        numbers = range(2, sample.settings.replicates + 1)
        jobs = {(kind, n): partial(replicate, kind, n) for kind in kinds for n in numbers}
        for (kind, _), trial in pool.do("Labelling the baselines’ replicates", jobs).items():
            self.baselines[kind].append(trial)

    def comparisons(self, language: Corpus) -> list[Comparison]:
        return [
            Comparison(
                kind,
                cheapest(self.trial).score,
                [cheapest(trial).score for trial in trials],
                float(np.mean(self._firsts[kind].induction.corpus.rows_in(language) >= 0)),
            )
            for kind, trials in self.baselines.items()
        ]

    def trees_claim(self, path: Callable[[Run], str]) -> Claim:
        """How the parser's trees compare with plain shapes."""
        best, parser = cheapest(self.trial), self.sample.settings.parser
        induction, held_out = self.sample.induction.corpus, self.sample.held_out
        one_shape = same_shape_share(_trees(parser, self.sample)) >= _ONE_SHAPE
        figures = {
            "one_shape": one_shape,
            "bits_per_message": best.score,
            "trees": {kind: run.score for kind, run in self.trial.items()},
            "simple_models": held_out and simple_models(induction, held_out.corpus)._asdict(),
            "grammar": path(best),
            "measures": best.measures,
        }
        rows, bars = [], []
        for kind, run in self.trial.items():
            title, measures = METHODS[kind].title, run.measures
            fit = percent(measures["held_out_coverage"]), percent(measures["overgeneration"])
            rows.append([title, number(run.score, 2), number(measures["rules"]), *fit])
            bars.append(Bar(title, run.score, measures["gdl"] / len(induction), run is best))
        note = "Coverage is of held-out messages, and overgeneration of random ones."
        if one_shape:
            note += f" {METHODS[parser].title} gave nearly all messages of a length one shape."
        header = ["trees", "bits", "rules", "coverage", "overgeneration"]
        caption = "A parser has found something only if its trees beat the plain shapes."
        return Claim(
            "The paper’s method with each kind of trees",
            figures=figures,
            tables=[
                Table(f"label-bmm on {len(induction):,} distinct messages", header, rows, note=note)
            ],
            charts=[Chart("trees", bars, "bits a message: messages + grammar (pale)", caption)],
            brief=False,
        )


def try_all_trees(samples: list[Sample], pool: Pool) -> dict[Sample, Trial]:
    """Induce from each sample with the parser's trees and with each plain shape."""
    stand_ins = pool.do("Parsing", {s: partial(_stand_ins, s) for s in samples})
    jobs = {(s, k): partial(run_method, k, s) for s in samples for k in stand_ins[s].values()}
    runs = pool.do("Labelling trees", jobs)
    return {s: {kind: runs[s, trees] for kind, trees in stand_ins[s].items()} for s in samples}


def cheapest(trial: Trial) -> Run:
    return trial[_cheapest_trees(trial)]


def distinct_runs(trial: Trial) -> list[Run]:
    return list({run.file: run for run in trial.values()}.values())


def _cheapest_trees(trial: Trial) -> str:
    """Of equal scores the first wins, and plain shapes come before the parser."""
    return min(trial, key=lambda trees: trial[trees].score)


def _stand_ins(sample: Sample) -> dict[str, str]:
    """For each plain shape and the parser, the trees to induce from: no two of them equal."""
    parser: str = sample.settings.parser
    shapes = {kind: _trees(kind, sample).brackets() for kind in (parser, *_PLAIN_SHAPES)}
    spans = {kind: (s.starts.tobytes(), s.ends.tobytes()) for kind, s in shapes.items()}
    return {
        kind: next(other for other in spans if spans[other] == spans[kind])
        for kind in (*_PLAIN_SHAPES, parser)
    }


def _trees(kind: str, sample: Sample) -> Treebank:
    parse = METHODS[kind].parse
    assert parse is not None
    return read_treebank(parse(sample))
