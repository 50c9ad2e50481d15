"""Plots of results, saved as SVG and as PDF."""

import contextlib
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter

from egi_cli.core.arrays import Floats
from egi_cli.formats.files import atomic_output
from egi_cli.formats.tables import printable
from egi_cli.study.names import folder_names
from egi_cli.study.summary.groups import bucket
from egi_cli.study.summary.statistics import Statistic
from egi_cli.study.summary.summarizing import Summary, depth_counts

_BLUE, _GREY, _INK, _GRID = "#1f5fa8", "#8a94a0", "#1c2430", "#e6e9ed"
_SERIES = (_BLUE, "#e08a1e", "#2a9d7c", "#a653a0", _GREY, "#c8442f")
_MARKERS = "os^DvP"  # these tell the series apart in grey print
_DASHES: tuple[Any, ...] = ("--", ":", "-.", (0, (8, 2)))
_MARKED_STEPS = 16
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
        axes.grid(axis="y", color=_GRID)
        axes.set_xlabel(_words(statistics[0].measure))
        _label_rows(axes, [statistic.group for statistic in statistics])
        _legend(axes, drawn, ["mean ± s.d.", *kinds])


def plot_curves(points: Sequence[Statistic], axis: str, stem: Path) -> None:
    """One measure's mean at each step, in a band that is its 95% interval over the runs."""
    curves = bucket(points, lambda point: point.group)
    kinds = list(dict.fromkeys(kind for point in points for kind in point.tests))
    labels = [*curves, *kinds]
    across = max(1, min(5, 56 // (7 + max(len(_shorten(label)) for label in labels))))
    with plot(stem, 2.5 + 0.17 * math.ceil(len(labels) / across)) as axes:
        drawn: list[Any] = []
        for number, curve in enumerate(curves.values()):
            colour = _SERIES[number % len(_SERIES)]
            marker = _MARKERS[(number + number // len(_SERIES)) % len(_MARKERS)]
            steps, means, lows, highs = np.array(
                [(point.step, point.mean, point.low, point.high) for point in curve], float
            ).T
            axes.fill_between(steps, lows, highs, color=colour, alpha=0.16, linewidth=0)
            every = math.ceil(len(curve) / _MARKED_STEPS)
            drawn += axes.plot(steps, means, color=colour, marker=marker, ms=4, markevery=every)
            for kind, dashes in zip(kinds, cycle(_DASHES)):
                others = [p.tests[kind].value if kind in p.tests else np.nan for p in curve]
                axes.plot(steps, others, color=colour, linestyle=dashes, linewidth=1)
        for _, dashes in zip(kinds, cycle(_DASHES)):
            drawn.append(Line2D([], [], color=_INK, linestyle=dashes, linewidth=1))
        _scale_steps(axes, np.unique([point.step or 0 for point in points]))
        if min(point.mean for point in points) >= 0:  # show only that a band crosses zero
            bottom, top = axes.get_ylim()
            axes.set_ylim(max(bottom, -0.06 * top) if bottom < 0 < top else bottom, top)
        axes.yaxis.set_major_formatter("{x:,.12g}")
        axes.grid(axis="y", color=_GRID)
        axes.set_axisbelow(True)
        axes.set(xlabel=_words(axis), ylabel=_words(points[0].measure))
        _legend(axes, drawn, labels, across, handle=2.2)


def plot_summary(summary: Summary, folder: Path) -> dict[str, Path]:
    """Plot each measure, as curves if there are steps, and each group's parse depths if any.

    Returns each measure's file name, less `.svg` or `.pdf`.
    """
    stepwise = summary.curves or len({statistic.step for statistic in summary}) > 1
    measures = bucket(summary.curves or summary, lambda statistic: statistic.measure)
    stems = {m: folder / name for m, name in zip(measures, folder_names(measures), strict=True)}
    for measure, statistics in measures.items():
        if stepwise:
            plot_curves(statistics, summary.axis or "", stems[measure])
        else:
            plot_measure(statistics, stems[measure])
    groups = {group.label: group for group in summary.groups}  # each at its last step
    for group, name in zip(groups.values(), folder_names(groups), strict=True):
        members = {group.label: group.runs} | group.baselines
        depths = {kind: depth_counts(o.row for o in rows) for kind, rows in members.items()}
        if depths := {kind: counts for kind, counts in depths.items() if counts}:
            plot_depths(depths, folder / f"depths-{name}")
    return stems


def _scale_steps(axes: Axes, steps: Floats) -> None:
    """A log scale for steps such as 1, 10, 100, which it spaces more evenly."""
    if len(steps) > 2 and 0 < 20 * steps[0] <= steps[-1]:
        linear, logarithmic = (np.diff(x).max() / np.ptp(x) for x in (steps, np.log(steps)))
        if logarithmic < linear:
            axes.set_xscale("log")
            axes.minorticks_off()
            if len(steps) <= _MARKED_STEPS // 2:
                axes.set_xticks(steps)
    if axes.get_xscale() == "linear":
        whole = bool((steps % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
    axes.xaxis.set_major_formatter("{x:,.12g}")


def _words(key: str) -> str:
    return _shorten(key.replace("_", " "))


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(_shorten, labels)))
    axes.set_ylim(len(labels) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)


def _legend(
    axes: Axes, drawn: Sequence[Any], labels: Sequence[str], across: int = 5, handle: float = 1
) -> None:
    axes.figure.legend(
        drawn,
        list(map(_shorten, labels)),
        loc="outside upper center",
        ncols=across,
        columnspacing=1.1,
        handlelength=handle,
        handletextpad=0.4,
        fontsize=8,
    )


def _shorten(text: str, width: int = 32) -> str:
    return printable(text if len(text) <= width else "…" + text[1 - width :])
