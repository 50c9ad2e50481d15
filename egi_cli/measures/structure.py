"""What a grammar's rules and trees look like, apart from how well they fit."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Indices, Mask, batches, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import count_nonterminals, gdl_of_counts
from egi_cli.core.grammar import START, Grammar
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank

_SYMBOLS_AT_ONCE = 1 << 20  # bounds the memory that trees take


def describe(grammar: Grammar) -> dict[str, Any]:
    """Counts of rules and labels, the word classes, and the groups that they form."""
    is_preterminal = _preterminals(grammar)
    classes = _symbols_of(grammar, is_preterminal)
    memberships = sum(map(len, classes))
    groups = _groups(grammar, is_preterminal)
    generators = {lhs for lhs, _ in groups}
    rule_of_item = row_numbers(grammar.offsets)
    return {
        "rules": len(grammar),
        "nonterminals": count_nonterminals(grammar),
        "preterminals": len(classes),
        "terminals": len(grammar.symbols),
        "recursive_rules": len(set(rule_of_item[grammar.rhs == grammar.lhs[rule_of_item]])),
        "terminals_per_preterminal": memberships / len(classes) if classes else None,
        "preterminals_per_terminal": memberships / len(grammar.symbols),
        "word_classes": [[grammar.symbols[s] for s in c] for c in classes if len(c) > 1],
        "preterminal_groups": len({rhs for _, rhs in groups}),
        "group_generators": len(generators),
        "groups_per_generator": len(groups) / len(generators) if generators else None,
    }


def enumeration_gdl(corpus: Corpus) -> float:
    """The GDL of a grammar that lists the distinct messages, with a preterminal per symbol."""
    lengths, symbols = corpus.lengths[corpus.distinct_rows()[0]], len(corpus.symbols)
    return gdl_of_counts(symbols, int((lengths + 1).sum()), symbols, symbols)


def depth_histogram(
    parser: ChartParser, corpus: Corpus, progress: Progress = silent
) -> dict[str, int]:
    """How many messages have a best parse of each depth."""
    histogram: Counter[int] = Counter()
    for first, last in batches(corpus.offsets, _SYMBOLS_AT_ONCE):
        trees = parser.best_parses(corpus.take(np.arange(first, last)), progress=progress)
        histogram.update(_depths(trees)[trees.parsed].tolist())
    return {str(depth): histogram[depth] for depth in sorted(histogram)}


def _depths(trees: Treebank) -> Indices:
    """A flat tree has depth 1, and a node whose only child is a symbol does not count."""
    ancestors = trees.node_depths()
    has_child_node = np.append(np.diff(ancestors) > 0, False)
    counted = has_child_node | (trees.ends - trees.starts > 1) | (ancestors == 0)
    return np.maximum.reduceat(ancestors + counted, trees.offsets[:-1])


def _preterminals(grammar: Grammar) -> Mask:
    """Which labels, the start aside, can rewrite as one symbol."""
    is_preterminal = np.zeros(len(grammar.labels), dtype=bool)
    is_preterminal[grammar.lhs[grammar.lexical]] = True
    is_preterminal[START] = False
    return is_preterminal


def _symbols_of(grammar: Grammar, is_preterminal: Mask) -> list[list[int]]:
    """Each preterminal's symbols, in the order of the symbol table."""
    rules = np.flatnonzero(is_preterminal[grammar.lhs] & grammar.lexical)
    symbols = ~grammar.rhs[grammar.offsets[rules]]
    classes = defaultdict(set)
    for label, symbol in zip(grammar.lhs[rules].tolist(), symbols.tolist(), strict=True):
        classes[label].add(symbol)
    return sorted(map(sorted, classes.values()))


def _groups(grammar: Grammar, is_preterminal: Mask) -> set[tuple[int, bytes]]:
    """The distinct rules with two or more children, all of them preterminals or symbols."""
    offsets = grammar.offsets
    low = (grammar.rhs < 0) | is_preterminal[np.maximum(grammar.rhs, 0)]
    rules = np.flatnonzero(np.logical_and.reduceat(low, offsets[:-1]) & (np.diff(offsets) > 1))
    return {(grammar.lhs[r], grammar.rhs[offsets[r] : offsets[r + 1]].tobytes()) for r in rules}
