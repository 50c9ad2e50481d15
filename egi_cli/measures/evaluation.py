"""All the measures of van der Wal et al. (2020) for one grammar, in bits.

The paper's DDLs are 1 / ln 2 times these. docs/measures.md defines every key.
"""

import logging
import math
from typing import Any

import numpy as np

from egi_cli import __version__
from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus, as_optional_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import gdl
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import Grammar
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.measures import fit, structure
from egi_cli.measures.overgeneration import draw_outside, wilson_interval

RESULTS_VERSION = 1
_SAMPLES = 10_000
_MAX_WORK = 1e11  # split points times binary rules; some seconds for the densest grammars
_SET_KEYS = ("messages", "coverage", "ddl", "bits", "ddl_to_gdl")
_OVERGENERATION_KEYS = tuple(f"overgeneration{end}" for end in ("", "_low", "_high", "_samples"))

log = logging.getLogger(__name__)


def evaluate(
    grammar: Grammar,
    induction: CorpusLike,
    *,
    held_out: CorpusLike | None = None,
    language: CorpusLike | None = None,
    name: str | None = None,
    samples: int | None = None,
    seed: int = 0,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> dict[str, Any]:
    """Measure a grammar on the messages that it was induced from, and on held-out ones.

    Overgeneration is measured on `samples` random messages (0 skips it) that are in neither set
    nor in `language`. By default that is 10,000, or fewer where parsing them would take long.
    Every key is always there, and a value that does not exist is None.
    """
    induction = as_corpus(induction, eos, drop)
    held_out = as_optional_corpus(held_out, eos, drop)
    language = as_optional_corpus(language, eos, drop)
    if not len(induction):
        raise EgiError("there are no induction messages to evaluate on")
    for corpus in filter(None, (induction, held_out)):
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "chart parsing")
    parser, size = ChartParser(grammar), gdl(grammar)

    uses, best = parser.best_counts(induction, progress=_doing("induction", progress))
    inside = _inside_bits(parser, induction, best, _doing("induction", progress))
    row: dict[str, Any] = {"name": name, "gdl": size, "total_dl": fit.total_dl(size, best)}
    row["enumeration_gdl"] = structure.enumeration_gdl(induction)
    row |= _set_measures("induction", best, inside, size)

    row |= dict.fromkeys(f"held_out_{key}" for key in (*_SET_KEYS, "backed_off_bits", "seen"))
    depths = None
    if held_out:
        best = parser.best_bits(held_out, progress=_doing("held-out", progress))
        inside = _inside_bits(parser, held_out, best, _doing("held-out", progress))
        row |= _set_measures("held_out", best, inside, size)
        weight = fit.miss_rate(grammar, induction, uses)
        row["held_out_backed_off_bits"] = fit.back_off(inside, weight, induction, held_out)
        row["held_out_seen"] = _count_seen(induction, held_out)
        depths = structure.depth_histogram(parser, held_out, _doing("held-out", progress))

    known = list(filter(None, (induction, held_out, language)))
    rng = np.random.default_rng(seed)
    binary_rules = max(len(grammar.rhs) - len(grammar), 10)
    max_splits = _MAX_WORK / binary_rules if samples is None else math.inf
    count = _SAMPLES if samples is None else samples
    outside = draw_outside(grammar.symbols, induction.lengths, known, count, rng, max_splits)
    count = len(outside) if outside else count
    row |= _overgeneration(parser, outside, _doing("random", progress))
    row |= structure.describe(grammar)
    return row | {"depths": depths, "signature": _signature(grammar, count, seed)}


def _count_seen(induction: Corpus, held_out: Corpus) -> int:
    """How many held-out messages the induction set has too."""
    if seen := int(np.count_nonzero(held_out.rows_in(induction) >= 0)):
        log.warning(
            "%s of the %s held-out messages are also in the induction set, which flatters the"
            " held-out figures; `egi split` makes sets that share none",
            f"{seen:,}",
            f"{len(held_out):,}",
        )
    return seen


def _doing(kind: str, progress: Progress) -> Progress:
    return lambda _, done, total: progress(f"Parsing {kind} messages", done, total)


def _inside_bits(parser: ChartParser, corpus: Corpus, best: Floats, progress: Progress) -> Floats:
    """Inside bits, without trying again the messages that are known to have no parse."""
    bits, parsed = best.copy(), np.isfinite(best)
    chosen = corpus if parsed.all() else corpus.take(parsed)
    bits[parsed] = parser.inside_bits(chosen, progress=progress)
    return bits


def _set_measures(name: str, best: Floats, inside: Floats, size: float) -> dict[str, Any]:
    parsed = np.isfinite(best)
    costs = [best[parsed].mean(), inside[parsed].mean()] if parsed.any() else []
    ratio = float(best[parsed].sum() / size) if costs and size else None
    values = len(best), float(parsed.mean()), *(map(float, costs) if costs else (None, None)), ratio
    return {f"{name}_{key}": value for key, value in zip(_SET_KEYS, values, strict=True)}


def _overgeneration(
    parser: ChartParser, outside: Corpus | None, progress: Progress
) -> dict[str, Any]:
    if outside is None:
        return dict.fromkeys(_OVERGENERATION_KEYS) | {"overgeneration_samples": 0}
    parsed, drawn = int(parser.recognises(outside, progress=progress).sum()), len(outside)
    values = parsed / drawn, *wilson_interval(parsed, drawn), drawn
    return dict(zip(_OVERGENERATION_KEYS, values, strict=True))


def _signature(grammar: Grammar, samples: int, seed: int) -> str:
    parts = f"egi:{__version__}|format:{RESULTS_VERSION}|samples:{samples}|seed:{seed}"
    return f"{parts}|grammar:{' '.join(grammar.settings.split()) or 'unknown'}"
