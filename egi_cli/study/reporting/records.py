"""A finished study, and its files for programs."""

import json
import logging
import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from egi_cli import __version__
from egi_cli.core.errors import EgiError
from egi_cli.formats.files import write_text
from egi_cli.formats.results import write_results
from egi_cli.study import columns
from egi_cli.study.names import natural_order
from egi_cli.study.running.ladder import Trial, cheapest, distinct_runs
from egi_cli.study.running.language import Findings
from egi_cli.study.running.methods import Run
from egi_cli.study.settings import StudySettings
from egi_cli.study.summary.statistics import Statistic
from egi_cli.study.summary.summarizing import LAST, Summary, summarize

FORMAT_VERSION = 1
REPORT, RESULTS, SUMMARY, FIGURES = "report.html", "results.csv", "summary.json", "figures"
_STATISTICS, _CONTRASTS = "group-statistics.csv", "group-contrasts.csv"
OUTPUTS = (REPORT, RESULTS, _STATISTICS, _CONTRASTS, SUMMARY, FIGURES)
_COMPARED = ("compositionality", "topsim", "structure", "saving_over_finite_state")
_EPOCH = re.compile(r"(?<![A-Za-z])e(?:poch)?[-_= ]?(\d+)(?![A-Za-z\d])", re.IGNORECASE)

Record = dict[str, Any]

log = logging.getLogger(__name__)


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

    @property
    def in_order(self) -> list[Findings]:
        """The languages as people sort them, with `e5` before `e10`."""
        return sorted(self.languages, key=lambda findings: natural_order(findings.name))

    @cached_property
    def results(self) -> list[Record]:
        """A row for each grammar: what it is, and its measures."""
        return [row for findings in self.languages for row in self._rows(findings)]

    @cached_property
    def statistics(self) -> list[Statistic]:
        """Means over the languages of each group, and t-tests against their baselines."""
        grouped = [row for row in self.results if row[columns.GROUP]]
        return summarize(grouped, at=LAST if self._epochs else None) if grouped else []

    @cached_property
    def contrasts(self) -> Summary | None:
        """The groups against each other, and their curves if the languages are epochs of runs."""
        rows = [row for row in self.results if row[columns.GROUP] and not row[columns.BASELINE]]
        rows.sort(key=lambda row: natural_order(row[columns.GROUP]))
        measures = [key for key in _COMPARED if any(row.get(key) is not None for row in rows)]
        if not measures:
            return None
        over = columns.EPOCH if self._epochs else None
        try:
            return summarize(rows, by=[columns.GROUP], over=over, measures=measures)
        except EgiError as reason:
            log.warning("the groups are not compared: %s", reason)
            return None

    def summary(self) -> list[Record]:
        """An object for each language: the verdict and its evidence."""
        return [
            {
                "format": FORMAT_VERSION,
                columns.NAME: findings.name,
                columns.GROUP: findings.group,
                "verdict": findings.headline,
                "caveats": findings.caveats,
                **ChainMap(*(dict(claim.figures) for claim in reversed(findings.claims))),
                "signature": self.signature,
            }
            for findings in self.languages
        ]

    @cached_property
    def _epochs(self) -> dict[str, int]:
        """Each language's epoch, if every name gives one and some group has several."""
        found = {each.name: _EPOCH.findall(each.name) for each in self.languages}
        if not all(found.values()):
            return {}
        epochs = {name: int(numbers[-1]) for name, numbers in found.items()}
        points = {(each.group, epochs[each.name]) for each in self.languages}
        return epochs if len(points) > len(dict(points)) else {}

    def _rows(self, findings: Findings) -> Iterator[Record]:
        epoch = {columns.EPOCH: self._epochs[findings.name]} if self._epochs else {}
        verdicts = {key: value for claim in findings.claims for key, value in claim.columns.items()}

        def row(run: Run, best: bool, baseline: str | None, replicate: int | None) -> Record:
            about = {
                columns.NAME: run.measures[columns.NAME],
                columns.INPUT: findings.name,
                columns.GROUP: findings.group,
                columns.BASELINE: baseline,
                columns.REPLICATE: replicate,
                "trees": run.method,
                columns.CHEAPEST: int(best),
                "grammar": grammar_path(self.folder, run),
                "bits_per_message": run.score,
            }
            return (
                about | run.measures | epoch | (dict.fromkeys(verdicts) if baseline else verdicts)
            )

        def rows(trial: Trial, baseline: str | None, replicate: int | None) -> Iterator[Record]:
            for run in distinct_runs(trial):
                yield row(run, run is cheapest(trial), baseline, replicate)

        yield from rows(findings.ladder.trial, None, None)
        for run in [*findings.other_runs, *findings.searched]:
            yield row(run, False, None, None)
        for baseline, trials in findings.ladder.baselines.items():
            for replicate, trial in enumerate(trials, 1):
                yield from rows(trial, baseline, replicate)


def grammar_path(folder: Path, run: Run) -> str:
    return run.file.relative_to(folder).as_posix()


def write_records(study: Study) -> None:
    tables = {
        RESULTS: study.results,
        _STATISTICS: [row for statistic in study.statistics for row in statistic.rows()],
        _CONTRASTS: study.contrasts.rows() if study.contrasts else [],
    }
    for name, rows in tables.items():
        if rows:
            write_results(rows, study.folder / name, "csv")
        else:
            (study.folder / name).unlink(missing_ok=True)  # of an earlier study
    summary = json.dumps(study.summary(), indent=2, ensure_ascii=False)
    write_text([summary, "\n"], study.folder / SUMMARY)
