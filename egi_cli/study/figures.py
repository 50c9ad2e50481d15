"""Plots of results, saved as SVG and as PDF."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter

from egi_cli.formats.files import atomic_output
from egi_cli.formats.tables import printable
from egi_cli.study.names import folder_names
from egi_cli.study.summary import Group, Statistic, depth_counts

_BLUE, _GREY, _INK = "#1f5fa8", "#8a94a0", "#1c2430"
_SERIES = (_BLUE, "#e08a1e", "#2a9d7c", "#a653a0", _GREY, "#c8442f")
_WIDTH = 4.6  # inches: two fit side by side
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": _GREY,
    "axes.prop_cycle": cycler(color=_SERIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "egi",  # the same ids in every run
    "text.parse_math": False,  # `$x$` is a name like any other
    "text.usetex": False,
}
_NO_METADATA = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


class Bar(NamedTuple):
    """A cost in bits a message, and the part of it that goes to writing the grammar down."""

    label: str
    bits: float
    grammar_bits: float = 0.0
    own: bool = False  # the one that the others are compared with
    replicates: Sequence[float] = ()


@contextlib.contextmanager
def plot(stem: Path, height: float, width: float = _WIDTH) -> Iterator[Axes]:
    """Axes in the house style, which are saved as `stem.svg` and `stem.pdf` after the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG still has the text
        figure = Figure((width, height), layout="constrained")
        yield figure.add_subplot()
        stem.parent.mkdir(parents=True, exist_ok=True)
        for suffix, metadata in _NO_METADATA.items():
            with atomic_output(f"{stem}.{suffix}") as stream:
                figure.savefig(stream, format=suffix, metadata=metadata)
            figure.set_layout_engine("none")  # it is laid out now


def plot_costs(bars: Sequence[Bar], axis_label: str, stem: Path) -> None:
    """A bar for each cost: the language's own in colour, the others in grey."""
    with plot(stem, 0.75 + 0.32 * len(bars)) as axes:
        for row, bar in enumerate(bars):
            colour, data_bits = _BLUE if bar.own else _GREY, bar.bits - bar.grammar_bits
            axes.barh(row, data_bits, 0.66, color=colour)
            axes.barh(row, bar.grammar_bits, 0.66, data_bits, color=colour, alpha=0.4)
            axes.plot(bar.replicates, [row] * len(bar.replicates), "|", color=_INK)
            end = max([bar.bits, *bar.replicates]), row
            axes.annotate(f"{bar.bits:.2f}", end, (4, 0), textcoords="offset points", va="center")
        axes.set_xlim(0, 1.17 * max(bar.bits for bar in bars) or 1)
        axes.set_xlabel(axis_label)
        axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
        _label_rows(axes, [bar.label for bar in bars])


def plot_depths(histograms: Mapping[str, Mapping[int, int]], stem: Path) -> None:
    """Histograms of parse depths side by side, each as shares of its own total."""
    with plot(stem, 2.05) as axes:
        width = 0.84 / len(histograms)
        drawn = []
        for number, counts in enumerate(histograms.values()):
            places = np.array(list(counts)) + (number + 0.5) * width - 0.42
            drawn.append(
                axes.bar(places, np.divide([*counts.values()], sum(counts.values())), width)
            )
        axes.set(xlabel="depth of the best parse", ylabel="held-out messages")
        axes.set_xlim(0.3, max(map(max, histograms.values())) + 0.7)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _legend(axes, drawn, list(histograms))


def plot_measure(statistics: Sequence[Statistic], stem: Path) -> None:
    """One measure's mean and s.d. in each group, beside the group's baselines."""
    with plot(stem, 1.0 + 0.27 * len(statistics), 6.4) as axes:
        rows = range(len(statistics))
        means, sds = [s.mean for s in statistics], [s.sd or 0 for s in statistics]
        drawn: list[Any] = [axes.errorbar(means, rows, xerr=sds, fmt="o", capsize=3, zorder=3)]
        kinds = list(dict.fromkeys(kind for statistic in statistics for kind in statistic.tests))
        values = means
        for number, kind in enumerate(kinds):
            others = [s.tests[kind].value if kind in s.tests else np.nan for s in statistics]
            drawn += axes.plot(others, rows, "sD^vP"[number % 5], markerfacecolor="none")
            values = [*values, *others]
        if 0 < 100 * np.nanmin(values) < np.nanmax(values):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.12g}")
            axes.tick_params(which="minor", labelbottom=False)
        axes.grid(axis="y", color="#e6e9ed")
        axes.set_xlabel(_shorten(statistics[0].measure.replace("_", " ")))
        _label_rows(axes, [statistic.group for statistic in statistics])
        _legend(axes, drawn, ["mean ± s.d.", *kinds])


def plot_groups(groups: Mapping[str, Group], statistics: Sequence[Statistic], folder: Path) -> None:
    """A plot for each measure, and one of parse depths for each group that has them."""
    measures = list(dict.fromkeys(statistic.measure for statistic in statistics))
    for measure, name in zip(measures, folder_names(measures), strict=True):
        plot_measure([s for s in statistics if s.measure == measure], folder / name)
    for (label, group), name in zip(groups.items(), folder_names(groups), strict=True):
        members = {label: group.runs} | group.baselines
        if depths := {kind: c for kind, rows in members.items() if (c := depth_counts(rows))}:
            plot_depths(depths, folder / f"depths-{name}")


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(_shorten, labels)))
    axes.set_ylim(len(labels) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)


def _legend(axes: Axes, drawn: Sequence[Any], labels: Sequence[str]) -> None:
    axes.figure.legend(
        drawn,
        list(map(_shorten, labels)),
        loc="outside upper center",
        ncols=5,
        columnspacing=1.1,
        handlelength=1,
        handletextpad=0.4,
        fontsize=8,
    )


def _shorten(text: str, width: int = 32) -> str:
    return printable(text if len(text) <= width else "…" + text[1 - width :])
