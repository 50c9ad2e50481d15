"""`report.html`: one page that holds its own styles and figures, and runs no scripts."""

import base64
from pathlib import Path

import jinja2
import numpy as np

from egi_cli.core.treebank import Treebank
from egi_cli.formats.drawing import draw
from egi_cli.formats.files import write_text
from egi_cli.formats.tables import number, percent, printable
from egi_cli.study import evidence, wording
from egi_cli.study.figures import Bar, plot_costs, plot_depths, plot_measure
from egi_cli.study.language import Findings
from egi_cli.study.records import Study
from egi_cli.study.runs import Run
from egi_cli.study.summary import depth_counts
from egi_cli.study.trials import cheapest

_SCORE_AXIS = "bits a message: messages + grammar (pale)"


def write_report(study: Study, command: str) -> None:
    """Write the page, and its figures again under `figures/`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("egi_cli.study"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "embed": _data_url,
        "number": number,
        "percent": percent,
        "printable": printable,
    }
    folder = study.folder / "figures"
    scores = [s for s in study.statistics if s.measure == "bits_per_message"]
    if scores:
        plot_measure(scores, folder / "groups")
    page = environment.get_template("report.html").render(
        study=study,
        evidence=evidence,
        wording=wording,
        group_tables=evidence.group_tables(study.statistics),
        group_figure=folder / "groups",
        figures=[
            _plot(findings, folder / findings.cache.folder.name) for findings in study.languages
        ],
        pictures=_pictures,
        commands=_commands,
        command=command,
    )
    write_text([page, "\n"], study.folder / "report.html")


def _plot(findings: Findings, folder: Path) -> dict[str, Path]:
    """Save one language's figures; return the stem of each."""
    best, models = findings.cheapest, findings.models
    costs = {}
    if findings.baselines:
        bars = [
            _bar(kind, [cheapest(trial) for trial in trials])
            for kind, trials in findings.baselines.items()
        ]
        costs["baselines"] = [*bars, _bar("the language", [best], own=True)], _SCORE_AXIS
    trees = [_bar(wording.TREES[k], [run], run is best) for k, run in findings.grammars.items()]
    costs["trees"] = trees, _SCORE_AXIS
    if models:
        bars = [Bar("uniform", models.uniform), Bar("per-position", models.per_position)]
        bars.append(Bar(models.ngram_model, models.ngram))
        for label, run in (("the grammar", best), ("refined", findings.extensions.refined)):
            bars += [Bar(label, run.measures["held_out_backed_off_bits"], own=True)] if run else []
        costs["held-out"] = bars, "bits a held-out message"
    stems = {name: folder / name for name in costs}
    for name, (bars, axis_label) in costs.items():
        plot_costs(bars, axis_label, stems[name])

    runs = {wording.TREES[run.trees]: run for run in (best, *findings.grammars.values())}
    depths = {
        label: counts for label, run in runs.items() if (counts := depth_counts([run.measures]))
    }
    if depths:
        stems["depths"] = folder / "depths"
        plot_depths(depths, stems["depths"])
    return stems


def _bar(label: str, runs: list[Run], own: bool = False) -> Bar:
    scores = [run.score for run in runs]
    grammar = np.mean([run.measures["gdl"] / run.measures["induction_messages"] for run in runs])
    return Bar(label, float(np.mean(scores)), float(grammar), own, scores if len(runs) > 1 else ())


def _pictures(trees: Treebank) -> list[str]:
    return [draw(trees.take(np.array([row])), svg=True) for row in range(len(trees))]


def _commands(findings: Findings) -> list[list[str]]:
    """The commands behind the language's own files, and those behind its baselines'."""
    own = [*findings.grammars.values(), *findings.extensions.runs]
    trials = [trial for trials in findings.baselines.values() for trial in trials]
    steps = [[step for run in own for step in run.steps]]
    steps[0] = [*findings.cheapest.steps, *findings.extensions.other_steps, *steps[0]]
    steps.append([step for trial in trials for run in trial.values() for step in run.steps])
    return [list(map(findings.cache.command, dict.fromkeys(files))) for files in steps]


def _data_url(stem: Path) -> str:
    picture = Path(f"{stem}.svg").read_bytes()
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(picture[picture.index(b'<svg') :]).decode()}"
    )
