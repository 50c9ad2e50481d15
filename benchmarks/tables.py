"""The results as Markdown. A ratio is shown only against another program."""

import math
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.harness import Check, Growth, Sweep, Timing

_JOB = "Job", "Seconds", "MB"
_PROGRAMS = *_JOB, "Other program", "Its seconds", "How it was timed", "Ratio", "Target", "Met"
_LIMITS = *_JOB, "Limit", "Met"
_GROWTH = *_JOB, "Seconds on the smaller input", "Growth", "Limit", "Met"
SWEEP_TITLES = "Command", "Size", "Seconds", "at 10×", "API", "at 10×", "Growth", "MB", "at 10×"


def target_tables(results: Iterable[Check | Growth]) -> Iterator[str]:
    """A table for each kind of target that there are results of."""
    tables: dict[tuple[str, ...], list[str]] = {_PROGRAMS: [], _LIMITS: [], _GROWTH: []}
    for result in results:
        titles, line = target_row(result)
        tables[titles].append(line)
    for titles, lines in tables.items():
        if lines:
            yield "\n".join([heading(titles), *lines])


def target_row(result: Check | Growth) -> tuple[tuple[str, ...], str]:
    """The titles of the result's table, and its row there."""
    seconds, megabytes = result.timing
    if isinstance(result, Growth):
        titles, target = _GROWTH, f"{result.limit:g}×"
        cells = [_figure(result.smaller.seconds), f"{result.factor:.1f}×"]
    elif result.method:
        titles, target = _PROGRAMS, f"{result.ratio:,g}×" if result.ratio else "none"
        ratio = f"{_figure(result.baseline / seconds)}×"
        cells = [result.against, _figure(result.baseline), result.method, ratio]
    else:
        basis = "" if result.against == "budget" else f" (from {result.against})"
        titles, target, cells = _LIMITS, f"{_figure(result.max_seconds)} s{basis}", []
    if math.isfinite(result.max_megabytes):
        target += f", {result.max_megabytes:,.0f} MB"
    memory, met = f"{megabytes:,.0f}" if megabytes else "", "yes" if result.met else "**no**"
    return titles, _row([result.job, _figure(seconds), memory, *cells, target, met])


def sweep_row(sweep: Sweep, timings: Iterable[Timing]) -> str:
    small, small_api, large, large_api = timings
    seconds = [_figure(timing.seconds) for timing in (small, large, small_api, large_api)]
    growth = f"{large_api.seconds / small_api.seconds:.1f}×"
    memory = [f"{timing.megabytes:,.0f}" for timing in (small, large)]
    return _row([f"`{sweep.name}`", f"{sweep.size:,}", *seconds, growth, *memory])


def heading(titles: Sequence[str]) -> str:
    return f"\n{_row(titles)}\n{_row(['---'] * len(titles))}"


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
