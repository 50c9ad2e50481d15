"""`report.html`: one page that holds its own styles and figures, and runs no scripts."""

import base64
from itertools import islice
from pathlib import Path

import jinja2
import numpy as np

from egi_cli.core.lexicon import Lexicon
from egi_cli.formats.drawing import draw
from egi_cli.formats.files import write_text
from egi_cli.formats.glosses import glosses
from egi_cli.formats.tables import printable
from egi_cli.study.figures import plot_costs, plot_summary
from egi_cli.study.judging.claim import Chart
from egi_cli.study.judging.syntax import SyntaxVerdict
from egi_cli.study.reporting import tables
from egi_cli.study.reporting.dictionary import dictionary_tables
from egi_cli.study.reporting.records import FIGURES, REPORT, Study, grammar_path
from egi_cli.study.running.language import Findings

_TREES, _GLOSSES, _ENTRIES = 4, 4, 8
_LONGEST_SHOWN = 14  # symbols; a tree of more would not fit a page


def write_report(study: Study, command: str) -> None:
    """Write the page, and its figures again under `figures/`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("egi_cli.study.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"embed": _data_url, "printable": printable}
    folder = study.folder / FIGURES

    def plot(findings: Findings, chart: Chart) -> Path:
        stem = folder / findings.cache.folder.name / chart.name
        plot_costs(chart.bars, chart.axis, stem)
        return stem

    page = environment.get_template(REPORT).render(
        study=study,
        command=command,
        tables=tables,
        group_figures=plot_summary(study.contrasts, folder / "groups") if study.contrasts else {},
        plot=plot,
        draw=draw,
        grammar_path=grammar_path,
        sample_trees=_sample_trees,
        dictionary=lambda lexicon: dictionary_tables(lexicon, _ENTRIES),
        sample_glosses=_sample_glosses,
    )
    write_text([page, "\n"], study.folder / REPORT)


def _sample_trees(syntax: SyntaxVerdict) -> list[str]:
    """Best parses of distinct messages that fit a page; those that show recursion come first."""
    rows = syntax.messages.distinct_rows()[0]
    keys = [np.maximum(syntax.messages.lengths[rows], _LONGEST_SHOWN)]
    if syntax.kind == "recursion" and syntax.nesting:
        keys.append(~syntax.nesting.messages[rows])
    shown = rows[np.lexsort(keys)[:_TREES]]
    return [draw(syntax.free.trees.take(row), svg=True) for row in shown[:, None]]


def _sample_glosses(lexicon: Lexicon) -> list[tuple[tuple[str, str], ...]]:
    return list(dict.fromkeys(map(tuple, islice(glosses(lexicon), 100))))[:_GLOSSES]


def _data_url(stem: Path) -> str:
    picture = Path(f"{stem}.svg").read_bytes()
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(picture[picture.index(b'<svg') :]).decode()}"
    )
