"""Trying every kind of trees on many samples at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from egi_cli.core.progress import Progress
from egi_cli.core.threads import map_in_threads
from egi_cli.study.runs import Run, Sample

Key = TypeVar("Key")
Value = TypeVar("Value")

Trial = dict[str, Run]
"""One sample's grammar for each kind of trees. Kinds whose trees are equal share a run."""


@dataclass(frozen=True)
class Workers:
    """Does batches of jobs in threads, and reports how far one language has come."""

    threads: int | None
    progress: Progress
    before: int = 0  # languages done
    languages: int = 1

    def do(
        self, activity: str, share: tuple[float, float], jobs: Mapping[Key, Callable[[], Value]]
    ) -> dict[Key, Value]:
        """Each job's result. The batch takes the work on a language from one share to another."""
        start, end = share
        self.progress(activity, self.before + start, self.languages)
        results = {}
        done = map_in_threads(lambda job: job(), jobs.values(), self.threads)
        for key, result in zip(jobs, done, strict=True):
            results[key] = result
            reached = start + (end - start) * len(results) / len(jobs)
            self.progress(activity, self.before + reached, self.languages)
        return results


def cheapest(trial: Trial) -> Run:
    return trial[cheapest_trees(trial)]


def try_all_trees(
    samples: list[Sample], workers: Workers, share: tuple[float, float]
) -> dict[Sample, Trial]:
    """Induce from each sample with the parser's trees and with each plain shape."""
    name = samples[0].name
    stand_ins = workers.do(
        f"{name}: parsing", (share[0], share[0]), {s: s.stand_ins for s in samples}
    )
    jobs = {
        (s, trees): partial(s.induce, trees) for s in samples for trees in stand_ins[s].values()
    }
    runs = workers.do(f"{name}: grammars", share, jobs)
    return {s: {kind: runs[s, trees] for kind, trees in stand_ins[s].items()} for s in samples}


def cheapest_trees(trial: Trial) -> str:
    """Of equal scores the first wins, and plain shapes come before the parser."""
    return min(trial, key=lambda trees: trial[trees].score)


def distinct_runs(trial: Trial) -> list[Run]:
    return list({run.file: run for run in trial.values()}.values())
