"""What a grammar's rules and trees look like, apart from how well they fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Indices, batches, row_numbers
from egi_cli.core.classes import Class, find_classes
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import count_nonterminals, gdl_of_counts
from egi_cli.core.grammar import START, Grammar
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank

_SYMBOLS_AT_ONCE = 1 << 20  # bounds the memory that trees take


def describe(grammar: Grammar) -> dict[str, Any]:
    """Counts of rules and labels, the word classes, and the groups that they form."""
    preterminals, classes = _symbols_of_preterminals(grammar), find_classes(grammar)
    memberships = sum(map(len, preterminals.values()))
    groups = _groups(grammar, [*preterminals, *classes])
    generators = {lhs for lhs, _ in groups}
    return {
        "rules": len(grammar),
        "nonterminals": count_nonterminals(grammar),
        "preterminals": len(preterminals),
        "terminals": len(grammar.symbols),
        "recursive_rules": _count_recursive(grammar),
        "terminals_per_preterminal": memberships / len(preterminals) if preterminals else None,
        "preterminals_per_terminal": memberships / len(grammar.symbols),
        "word_classes": _word_classes(grammar, classes),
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
    """A flat tree has depth 1, and a node with one child does not count."""
    brackets = trees.brackets()
    return np.maximum.reduceat(brackets.node_depths(), brackets.offsets[:-1]) + 1


def _unary_rules(grammar: Grammar) -> Iterator[tuple[int, int]]:
    """The label and the child, a label or a symbol, of each rule with one child."""
    rules = np.flatnonzero(np.diff(grammar.offsets) == 1)
    children = grammar.rhs[grammar.offsets[rules]]
    return zip(grammar.lhs[rules].tolist(), children.tolist(), strict=True)


def _symbols_of_preterminals(grammar: Grammar) -> dict[int, set[int]]:
    symbols = defaultdict(set)
    for label, child in _unary_rules(grammar):
        if label != START and child < 0:
            symbols[label].add(~child)
    return symbols


def _word_classes(grammar: Grammar, classes: dict[int, Class]) -> list[list[str]]:
    """The distinct sets of several symbols: of each class, and of each other label but the start.

    Such a label has the symbols that it rewrites as, directly or through a class of one symbol.
    """
    symbols = defaultdict(set, {label: set(members) for label, members in classes.items()})
    for label, child in _unary_rules(grammar):
        members = [~child] if child < 0 else list(classes.get(child, ()))
        if label != START and label not in classes and len(members) == 1:
            symbols[label].update(members)
    distinct = {tuple(sorted(members)) for members in symbols.values() if len(members) > 1}
    return [[grammar.symbols[symbol] for symbol in members] for members in sorted(distinct)]


def _count_recursive(grammar: Grammar) -> int:
    """The rules with a child that is their own label, or rewrites as it by unary rules alone."""
    parents = defaultdict(set)
    for label, child in _unary_rules(grammar):
        parents[child].add(label)
    size = len(grammar.labels)
    pairs = []  # label * size + a label that can become it
    for label in range(size):
        found = above = {label}
        while above := {parent for child in above for parent in parents[child]} - found:
            found = found | above
        pairs += [label * size + each for each in found]
    rules = row_numbers(grammar.offsets)[grammar.rhs >= 0]
    keys = grammar.lhs[rules].astype(np.int64) * size + grammar.rhs[grammar.rhs >= 0]
    return len(np.unique(rules[np.isin(keys, pairs)]))


def _groups(grammar: Grammar, word_labels: list[int]) -> set[tuple[int, bytes]]:
    """The distinct rules with two or more children, all of them symbols or among these labels."""
    offsets = grammar.offsets
    low = (grammar.rhs < 0) | np.isin(grammar.rhs, word_labels)
    rules = np.flatnonzero(np.logical_and.reduceat(low, offsets[:-1]) & (np.diff(offsets) > 1))
    return {(grammar.lhs[r], grammar.rhs[offsets[r] : offsets[r + 1]].tobytes()) for r in rules}
