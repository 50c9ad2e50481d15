"""A finished study, and its files for programs."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from egi_cli import __version__
from egi_cli.formats.files import write_text
from egi_cli.formats.results import write_results
from egi_cli.study import wording
from egi_cli.study.language import Findings
from egi_cli.study.runs import Run, StudySettings
from egi_cli.study.summary import Statistic, summarize
from egi_cli.study.trials import Trial, cheapest, distinct_runs

FORMAT_VERSION = 1
OUTPUTS = ("report.html", "results.csv", "group-statistics.csv", "summary.json", "figures")

Record = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """What `analyze` found, language by language."""

    settings: StudySettings
    folder: Path
    languages: list[Findings]

    @property
    def signature(self) -> str:
        chosen = [f"{key}={value}" for key, value in asdict(self.settings).items() if value]
        return " ".join([f"egi {__version__}", *chosen, *["seed=0"] * (not self.settings.seed)])

    @cached_property
    def results(self) -> list[Record]:
        """A row for each grammar: what it is, and its measures."""
        return [row for findings in self.languages for row in self._rows(findings)]

    @cached_property
    def statistics(self) -> list[Statistic]:
        """Means and t-tests over the languages of each group."""
        grouped = [row for row in self.results if row["group"]]
        return summarize(grouped) if grouped else []

    def summary(self) -> list[Record]:
        """An object for each language: the verdict and its evidence."""
        return [self._summary(findings) for findings in self.languages]

    def path(self, run: Run) -> str:
        return run.file.relative_to(self.folder).as_posix()

    def _rows(self, findings: Findings) -> Iterator[Record]:
        def row(run: Run, best: bool, baseline: str | None, replicate: int | None) -> Record:
            return {
                "name": run.measures["name"],
                "input": findings.name,
                "group": findings.group,
                "baseline": baseline,
                "replicate": replicate,
                "trees": run.trees,
                "cheapest": int(best),
                "grammar": self.path(run),
                "bits_per_message": run.score,
            } | run.measures

        def rows(trial: Trial, baseline: str | None, replicate: int | None) -> Iterator[Record]:
            for run in distinct_runs(trial):
                yield row(run, run is cheapest(trial), baseline, replicate)

        yield from rows(findings.grammars, None, None)
        for run in findings.extensions.runs:
            yield row(run, False, None, None)
        for baseline, trials in findings.baselines.items():
            for replicate, trial in enumerate(trials, 1):
                yield from rows(trial, baseline, replicate)

    def _summary(self, findings: Findings) -> Record:
        verdict = findings.verdict
        return {
            "format": FORMAT_VERSION,
            "name": findings.name,
            "group": findings.group,
            "verdict": wording.headline(verdict),
            "caveats": wording.caveats(verdict),
            "beats": verdict.beats,
            "hierarchy": verdict.hierarchy,
            "too_few": verdict.usage.too_few,
            "collapsed": verdict.usage.collapsed,
            "one_shape": verdict.one_shape,
            "messages": verdict.usage.messages,
            "distinct_messages": verdict.usage.distinct,
            "bits_per_message": verdict.score,
            "trees": dict(verdict.scores),
            "baselines": {
                c.baseline: {
                    "bits_per_message": c.mean,
                    "saved": c.saved,
                    "uncertainty": c.uncertainty,
                    "replicates": c.replicates,
                    "overlap": c.overlap,
                }
                for c in verdict.comparisons
            },
            "simple_models": findings.models and findings.models._asdict(),
            "grammar": self.path(findings.cheapest),
            "measures": findings.cheapest.measures,
            **findings.extensions.summary,
            "signature": self.signature,
        }


def write_records(study: Study) -> None:
    folder = study.folder
    write_results(study.results, folder / "results.csv", "csv")
    if study.statistics:
        rows = [row for statistic in study.statistics for row in statistic.rows()]
        write_results(rows, folder / "group-statistics.csv", "csv")
    else:
        (folder / "group-statistics.csv").unlink(missing_ok=True)  # of an earlier study
    summary = json.dumps(study.summary(), indent=2, ensure_ascii=False)
    write_text([summary, "\n"], folder / "summary.json")
