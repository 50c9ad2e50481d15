"""Lay out the results of paper/Makefile as the paper does, in Markdown tables and in figures.

    python paper/tables.py main-study|suitability|consistency FOLDER RESULT...

A row's name is its path, such as `paper/ccl/V13L5s0`: the search, the trees and the language.
The trees are a parser's or, after `induce`, a shape.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from egi_cli.formats.files import write_text
from egi_cli.formats.results import Row, read_results
from egi_cli.formats.tables import MISSING, percent
from egi_cli.study.figures import plot
from egi_cli.study.summary.summarizing import summarize
from egi_cli.study.summary.tables import against, mean_and_sd

Results = dict[str, Row]

_BASELINES = ("random", "shuffled", "structured")
_PAPER_TABLES = {
    "D.2, grammar and data description lengths": ("gdl", "induction_ddl"),
    "D.3, held-out data description length": ("held_out_ddl",),
    "D.4, data against grammar": ("induction_ddl_to_gdl", "held_out_ddl_to_gdl"),
    "D.5, coverage": ("held_out_coverage", "overgeneration"),
    "D.6, preterminals and symbols": ("preterminals", "terminals"),
    "D.7, groups of preterminals": ("preterminal_groups", "group_generators"),
    "D.8, the size of word classes": ("terminals_per_preterminal",),
    "not in the paper": ("total_dl", "recursive_rules"),
}


def main_study(results: Results, folder: Path) -> Iterator[str]:
    yield (
        "# The main study\n\nMeans and s.d. over seeds, and the p of a one-sample t-test against"
        " each baseline. Lengths are in bits: the paper's DDLs are 1.4427 times as large.\n"
    )
    for title, measures in _PAPER_TABLES.items():
        yield f"## Table {title}\n"
        for measure in measures:
            statistics = summarize(results.values(), measures=[measure])
            statistics.sort(key=lambda statistic: _order(statistic.group))
            rows = [
                [*s.group.split("/"), mean_and_sd(s), *(against(s, kind) for kind in _BASELINES)]
                for s in statistics
            ]
            yield f"`{measure}`\n"
            yield _table(["search", "trees", "language", "emergent", *_BASELINES], rows)

    shared = []
    for name in sorted(results, key=_order):
        other = name.replace("/ccl/", "/diora/")
        if other != name and other in results and not name.endswith(_BASELINES):
            ccl, diora = _classes(results[name]), _classes(results[other])
            both = " ".join(f"{{{' '.join(symbols)}}}" for symbols in sorted(ccl & diora))
            shared.append([*name.split("/")[::2], len(ccl), len(diora), both or MISSING])
    if shared:
        yield "## Word classes that both parsers lead to\n"
        yield _table(["search", "language", "with CCL", "with DIORA", "shared"], shared)


def suitability(results: Results, folder: Path) -> Iterator[str]:
    yield (
        "# Suitability\n\nGrammars of the structured languages against the true ones. A class has"
        " two or more symbols, and is mixed if they come from more than one true class.\n"
    )
    rows = []
    for name in sorted((name for name in results if name.count("/") == 2), key=_order):
        search, parser, language = name.split("/")
        row = results[name]
        found, true = _classes(row), _classes(results[f"truth/{language}"])
        mixed = sum(not any(set(symbols) <= set(c) for c in true) for symbols in found)
        shares = results[f"{parser}/{language}"]["f1"], row["held_out_coverage"]
        classes = f"{len(found & true)} of {len(true)}", mixed
        size = language.removesuffix("-structured")
        rows.append([search, parser, size, *classes, *map(percent, shares)])
    header = ["search", "trees", "language", "true classes found", "mixed", "bracket F1"]
    yield _table([*header, "held-out coverage"], rows)


def consistency(results: Results, folder: Path) -> Iterator[str]:
    yield (
        "# Consistency and data size\n\nUnder each pool size is the mean bracket F1 between the"
        " held-out parses of grammars from two different pools.\n"
    )
    for method in sorted({name.rpartition("/")[0] for name in results}):
        by_sizes: dict[tuple[int, ...], list[Row]] = {}
        for name, row in results.items():
            if name.startswith(f"{method}/"):
                key = tuple(sorted(map(int, re.findall(r"pool(\d+)", name))))
                by_sizes.setdefault(key, []).append(row)
        sizes = sorted(key[0] for key in by_sizes if len(key) == 1)
        pairs = [by_sizes.get((min(a, b), max(a, b)), []) for a, b in product(sizes, sizes)]
        f1 = np.reshape([_mean(rows, "f1") for rows in pairs], (len(sizes), -1))
        coverage, gdl, listing = (
            [_mean(by_sizes[size,], measure) for size in sizes]
            for measure in ("held_out_coverage", "gdl", "enumeration_gdl")
        )
        rows = [
            [size, *(_f1(score) for score in scores), percent(share), f"{a:,.0f}", f"{b:,.0f}"]
            for size, scores, share, a, b in zip(sizes, f1, coverage, gdl, listing, strict=True)
        ]
        yield f"## {method}\n"
        yield _table(["pool", *sizes, "held-out coverage", "GDL", "GDL of listing the pool"], rows)

        figures, suffix = folder / "figures", method.replace("/", "-")
        _plot_matrix(sizes, f1, figures / f"consistency-{suffix}")
        curves = {"induced": gdl, "listing the pool": listing}
        _plot_by_size(sizes, curves, "GDL, bits", figures / f"gdl-by-size-{suffix}")
        curves = {"induced": [100 * share for share in coverage]}
        _plot_by_size(sizes, curves, "held-out coverage, %", figures / f"coverage-by-size-{suffix}")


def _plot_matrix(sizes: list[int], f1: np.ndarray, stem: Path) -> None:
    with plot(stem, 3.6) as axes:
        cells = np.arange(len(sizes))
        mesh = axes.pcolormesh(cells, cells, f1, vmin=0, vmax=1, cmap="Blues")
        axes.figure.colorbar(mesh, label="bracket F1")
        for (row, column), score in np.ndenumerate(f1):
            colour = "white" if score > 0.6 else "black"
            axes.text(column, row, _f1(score), ha="center", va="center", color=colour)
        axes.set(xticks=cells, yticks=cells, xticklabels=sizes, yticklabels=sizes)
        axes.set(xlabel="messages in the pool", ylabel="messages in the other pool")


def _plot_by_size(sizes: list[int], curves: dict[str, list[float]], label: str, stem: Path) -> None:
    with plot(stem, 2.8) as axes:
        for name, values in curves.items():
            axes.plot(sizes, values, "o-", label=name)
        axes.set(xlabel="messages in the pool", ylabel=label, ylim=(0, None))
        if len(curves) > 1:
            axes.legend()


def _mean(rows: list[Row], measure: str) -> float:
    values = [row[measure] for row in rows if row[measure] is not None]
    return float(np.mean(values)) if values else np.nan


def _f1(score: float) -> str:
    """There is no score where two grammars parse no message in common."""
    return MISSING if np.isnan(score) else f"{score:.2f}"


def _classes(row: Row) -> set[tuple[str, ...]]:
    return set(map(tuple, row["word_classes"]))


def _order(name: str) -> tuple[object, ...]:
    """By method, then by length and then by vocabulary."""
    method, _, language = name.rpartition("/")
    vocabulary, length, *seed = map(int, re.findall(r"\d+", language))
    return method, length, vocabulary, seed


def _table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


if __name__ == "__main__":
    experiment, out, *files = sys.argv[1:]
    lay_out = {"main-study": main_study, "suitability": suitability, "consistency": consistency}
    named = {row["name"]: row for file in files for row in read_results(file)}
    write_text(["\n".join(lay_out[experiment](named, Path(out)))], Path(out, f"{experiment}.md"))
