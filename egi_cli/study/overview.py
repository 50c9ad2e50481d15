"""What a grammar does with real messages: the rules that it uses most, and a few of its trees."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.grammar import Grammar
from egi_cli.core.treebank import Treebank

_TOKENS = 20_000  # to parse; enough to rank the common rules
_RULES, _EXAMPLES, _TREES = 12, 3, 4


class MainRule(NamedTuple):
    lhs: str
    rhs: tuple[str, ...]
    probability: float
    share: float  # of the messages, whose best parse uses it
    examples: list[tuple[str, ...]]  # the commonest strings under it


class GrammarOverview(NamedTuple):
    parsed: int  # messages
    rules: list[MainRule]
    preterminals: dict[str, list[str]]  # each one's symbols, likeliest first
    trees: Treebank
    parsers_trees: Treebank  # of the same messages


def grammar_overview(grammar: Grammar, induction: Treebank) -> GrammarOverview:
    """Describe an induced grammar by its best parses of the first messages of a treebank."""
    count = int(np.searchsorted(induction.corpus.offsets[:-1], _TOKENS))
    parses = ChartParser(grammar).best_parses(induction.corpus.take(np.arange(count)))
    strings: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    users: Counter[tuple[str, ...]] = Counter()
    for row, message in enumerate(parses.corpus):
        uses = list(_phrasal_rules(parses, row))
        users.update(dict.fromkeys((rule for rule, _ in uses), 1))
        for rule, span in uses:
            strings[rule][message[span]] += 1

    probabilities = {}
    preterminals: dict[str, list[str]] = {}
    for lhs, rhs, probability in grammar:
        if rhs[0] < 0:
            preterminals.setdefault(grammar.labels[lhs], []).append(grammar.symbols[~rhs[0]])
        else:
            probabilities[tuple(grammar.labels[label] for label in (lhs, *rhs))] = probability
    rules = [
        MainRule(
            rule[0],
            rule[1:],
            probabilities[rule],
            used / count,
            [string for string, _ in strings[rule].most_common(_EXAMPLES)],
        )
        for rule, used in users.most_common(_RULES)
    ]
    rules.sort(key=lambda rule: grammar.labels.index(rule.lhs))
    # Trees of long messages would not fit a page.
    shown = np.argsort(np.maximum(parses.corpus.lengths, 12), kind="stable")[:_TREES]
    return GrammarOverview(count, rules, preterminals, parses.take(shown), induction.take(shown))


def _phrasal_rules(parses: Treebank, row: int) -> Iterator[tuple[tuple[str, ...], slice]]:
    """Each rule of one tree, as its labels with the left side first, and the span under it."""
    nodes = slice(parses.offsets[row], parses.offsets[row + 1])
    columns = parses.node_labels[nodes], parses.starts[nodes], parses.ends[nodes]
    later: list[tuple[str, int]] = []  # subtrees without a parent yet; the leftmost is last
    for label, start, end in reversed(np.column_stack(columns).tolist()):
        children = []
        while later and later[-1][1] < end:
            children.append(later.pop()[0])
        if children:
            yield (parses.labels[label], *children), slice(start, end)
        later.append((parses.labels[label], start))
