"""Which parts of a grammar carry which attributes of the meanings."""

from __future__ import annotations

import logging
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from egi_cli import __version__
from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats, Ids
from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import Grammar
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.core.numeric import Names, binned, quantities, remark_on_bins
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import Treebank
from egi_cli.measures.interpretation.disentanglement import (
    bag_of_symbols_disentanglement,
    positional_disentanglement,
)
from egi_cli.measures.interpretation.information import Observations
from egi_cli.measures.interpretation.parts import Parts, grammar_parts
from egi_cli.measures.interpretation.topography import measure_topsim

MIN_PERMUTATIONS = 200
_LEVEL = 1 / MIN_PERMUTATIONS  # the chance of any finding, if meanings are unrelated to messages
_MIN_SHARE = 0.01
_MAX_NODES = 1_500_000  # about; larger corpora are sampled
_EXAMPLES = 4

log = logging.getLogger(__name__)


class Example(NamedTuple):
    """A string under the part, and the value of the attribute that it most points to."""

    string: str
    value: str
    uses: int
    """How many messages have the string there."""
    precision: float
    """The fraction of them with that value."""


class Finding(NamedTuple):
    attribute: str
    kind: str
    """`label`, `class` for a preterminal, or `rule`."""
    part: str
    uses: int
    """How many parses have the part."""
    bits: float
    """Its mutual information with the attribute, less the mean for shuffled meanings."""
    share: float
    """`bits` as a fraction of the attribute's entropy."""
    raw_bits: float
    p: float
    """Corrected for the number of parts and attributes that were tried."""
    examples: tuple[Example, ...]


class Interpretation(NamedTuple):
    messages: int
    parsed: int
    topsim: float | None
    topsim_messages: int
    """Fewer than `messages` if it was estimated from a sample."""
    posdis: float | None
    bosdis: float | None
    findings: list[Finding]
    """Those that beat the shuffles, by attribute and then strongest first."""
    signature: str
    meaning_distance: str
    message_distance: str
    ranges: dict[str, int]
    """Into how many each quantity was cut, for everything but `topsim`."""

    def strongest(self, count: int) -> list[Finding]:
        """The first `count` findings for each attribute."""
        groups = groupby(self.findings, key=lambda finding: finding.attribute)
        return [finding for _, group in groups for finding in islice(group, count)]


def interpret(
    grammar: Grammar,
    corpus: CorpusLike,
    meanings: MeaningsLike,
    *,
    permutations: int = MIN_PERMUTATIONS,
    meaning_distance: str | None = None,
    message_distance: str = "edit",
    numeric: Names = (),
    categorical: Names = (),
    bins: int | None = None,
    eos: Symbol | None = None,
    drop: Symbols = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Interpretation:
    """Relate the best parse of each message to the same row of `meanings`.

    The options about numbers are those of `lexicon` and `topographic_similarity`.
    """
    corpus, meanings = as_corpus(corpus, eos, drop), as_meanings(meanings)
    check_aligned(corpus, meanings)
    if permutations < MIN_PERMUTATIONS:
        raise EgiError(f"it takes {MIN_PERMUTATIONS} permutations for anything to be significant")
    topsim = measure_topsim(
        corpus,
        meanings,
        meaning_distance=meaning_distance,
        message_distance=message_distance,
        numeric=numeric,
        categorical=categorical,
        seed=seed,
        progress=progress,
    )
    meanings, cuts = binned(meanings, quantities(meanings, numeric, categorical), bins)
    parser, rng = ChartParser(grammar), np.random.default_rng(seed)
    size = max(1000, int(_MAX_NODES / (2 * corpus.lengths.mean())))
    if len(corpus) <= size:
        trees, rules = parser.best_derivations(corpus, progress=progress)
        rows = np.flatnonzero(parsed := trees.parsed)
        trees, rules = trees.take(rows), rules[rules >= 0]
    else:
        parsed = parser.recognises(corpus, progress=progress)
        rows = np.sort(rng.permutation(np.flatnonzero(parsed))[:size])
        trees, rules = parser.best_derivations(corpus.take(rows), progress=progress)
    if not len(rows):
        raise EgiError("the grammar parses none of the messages; is it this language's grammar?")
    if len(rows) < parsed.sum():
        log.info("looking for findings in a sample of %s parses", f"{len(rows):,}")
    parts = grammar_parts(grammar, trees, rules)
    findings = _find(parts, trees, meanings.take(rows), permutations, seed, progress)
    remark_on_bins(cuts)
    return Interpretation(
        len(corpus),
        int(parsed.sum()),
        topsim.value,
        topsim.messages,
        positional_disentanglement(corpus, meanings),
        bag_of_symbols_disentanglement(corpus, meanings),
        findings,
        f"egi:{__version__}|permutations:{permutations}|seed:{seed}",
        topsim.meaning_distance,
        message_distance,
        {name: len(at) + 1 for name, at in cuts.items()},
    )


def _find(
    parts: Parts,
    trees: Treebank,
    meanings: Meanings,
    permutations: int,
    seed: int,
    progress: Progress,
) -> list[Finding]:
    if not parts.names:
        return []
    observations = parts.observations
    information = _information(observations, meanings, permutations, seed, progress)
    p_values = _p_values(information, len(trees))
    bits = information[0] - information[1:].mean(axis=0)
    starts, ends = trees.token_spans()
    firsts = parts.nodes[observations.first_entries]  # a node for each cell
    widths = (ends - starts)[firsts][observations.table.cells[:-1]]

    def string(cell: int) -> str:
        tokens = trees.corpus.tokens[starts[firsts[cell]] : ends[firsts[cell]]]
        return " ".join(trees.corpus.symbols[token] for token in tokens.tolist())

    findings = []
    for a, attribute in enumerate(meanings.attributes):
        values = meanings.codes[:, a]
        entropy = observations.entropy_of(values)
        found = np.flatnonzero(
            (p_values[a] <= _LEVEL) & (bits[a] > _MIN_SHARE * entropy) & (entropy > 0)
        )
        for v in found[np.lexsort((widths[found], -bits[a, found].round(9)))].tolist():
            examples = tuple(
                Example(string(cell), meanings.values[a][value], uses, precision)
                for cell, value, uses, precision in _telling_cells(observations, v, values)
            )
            sizes = int(observations.present[v]), float(bits[a, v]), float(bits[a, v] / entropy)
            test = float(information[0, a, v]), float(p_values[a, v])
            findings.append(
                Finding(attribute, parts.kinds[v], parts.names[v], *sizes, *test, examples)
            )
    return findings


def _information(
    observations: Observations, meanings: Meanings, permutations: int, seed: int, progress: Progress
) -> Floats:
    """Mutual information as (1 + permutations, attributes, variables); the true order is first."""
    columns = meanings.codes.T.copy()

    def work(number: int) -> list[Floats]:
        order = np.random.default_rng([seed, number]).permutation(len(meanings))
        return [observations.information(values[order] if number else values) for values in columns]

    results = np.empty((permutations + 1, len(columns), len(observations.present)))
    for number, result in enumerate(map_in_threads(work, range(permutations + 1))):
        results[number] = result
        progress("Shuffling meanings", number, permutations)
    return results


def _p_values(information: Floats, messages: int) -> Floats:
    """Westfall and Young's correction: rank each score among every shuffle's highest score.

    Each order is standardised by the others. Their deviation counts as at least one bit over all
    the messages, lest a variable that hardly ever moves come top.
    """
    orders, attributes, _ = information.shape
    observed, highest = np.empty_like(information[0]), np.full(orders - 1, -np.inf)
    for a in range(attributes):
        centred = (information[:, a] - information[:, a].mean(axis=0)) * messages
        others = ((centred**2).sum(axis=0) - centred**2 * orders / (orders - 1)) / (orders - 2)
        scores = centred / np.sqrt(np.maximum(others, 1))
        observed[a], highest = scores[0], np.maximum(highest, scores[1:].max(axis=1))
    return (orders - np.searchsorted(np.sort(highest), observed - 1e-9)) / orders


def _telling_cells(
    observations: Observations, variable: int, values: Ids
) -> list[tuple[int, int, int, float]]:
    """The cells that say most about the attribute, each with its value, size and precision."""
    cells, members, rows = observations.table
    bounds = members[cells[variable] : cells[variable + 1] + 1]
    sizes, priors = np.diff(bounds), np.bincount(values) / len(values)
    keys = (
        np.repeat(np.arange(len(sizes)), sizes) * len(priors) + values[rows[bounds[0] : bounds[-1]]]
    )
    pairs, counts = np.unique(keys, return_counts=True)
    cell, value = np.divmod(pairs, len(priors))
    precision = counts / sizes[cell]
    order = np.argsort(-counts * np.log(precision / priors[value]), kind="stable")
    best = order[np.sort(np.unique(cell[order], return_index=True)[1])[:_EXAMPLES]]
    columns = cells[variable] + cell[best], value[best], sizes[cell[best]], precision[best]
    return list(zip(*(column.tolist() for column in columns), strict=True))
