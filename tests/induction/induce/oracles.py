"""Small labelled treebanks, and description lengths straight from their definitions."""

import math
from collections import Counter

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.induction.induce.sample import Reparser, Sample
from egi_cli.languages.sampling import sample


def as_sample(corpus):
    first, numbers = corpus.distinct_rows()
    return Sample(corpus.take(first), np.bincount(numbers))


def random_parses(seed, size=120):
    """Parses under a grammar with unary rules, mixed labels and symbols in several classes."""
    rng = np.random.default_rng(seed)
    rules = [(label, [~s], 4) for label in range(3, 8) for s in rng.choice(5, 2, replace=False)]
    for label in range(5):
        for arity in 1, 2, 2, 3, 4:
            low = label + 1 if arity == 1 else max(1, min(label, 3))
            rules.append((label, rng.integers(low, 8, arity), 1 / arity))
        rules.append((label, [5, 6], 2))
    grammar = CountedGrammar.from_rules("abcde", rules).pooled().named()[0]
    messages = as_sample(sample(grammar, size, seed=seed, max_length=9))
    reparser = Reparser(messages)
    counted = reparser.cover(CountedGrammar.of(grammar, grammar.probabilities), None)
    while (again := reparser.reparse(counted)).bits < counted.bits - 1e-9:
        counted = again
    return reparser.parses(again)


def rules_of(grammar):
    return Counter(
        {
            (lhs, *rhs): n
            for (lhs, rhs, _), n in zip(grammar.estimated(), grammar.counts, strict=True)
        }
    )


def description_length(rules, symbols):
    """GDL + DDL of a dictionary from `(left side, *right side)` to count."""
    lexical = [rule for rule in rules if rule[1] < 0]
    labels = {item for rule in rules for item in rule[1:] if item >= 0}
    size = sum(map(len, rules)) - len(lexical) + 2
    bits = math.log2(len(labels) + 1) * size + len(lexical) * math.log2(symbols)
    totals = Counter()
    for rule, count in rules.items():
        totals[rule[0]] += count
    return bits + sum(count * math.log2(totals[rule[0]] / count) for rule, count in rules.items())


def assert_describes(grammar, messages):
    """The counts are those of some trees over the messages, and `bits` is their length."""
    rules = rules_of(grammar)
    assert len(rules) == len(grammar)
    made, used = Counter(), Counter({0: messages.repeats.sum()})
    for (lhs, *rhs), count in rules.items():
        made[lhs] += count
        for item in rhs:
            used[item] += count
    corpus = messages.corpus
    for token, count in zip(corpus.tokens, messages.repeats.repeat(corpus.lengths), strict=True):
        made[~int(token)] += count
    assert made == used
    assert math.isclose(grammar.bits, description_length(rules, len(grammar.symbols)))
    best = ChartParser(grammar.estimated()).best_bits(corpus) @ messages.repeats
    assert best <= grammar.ddl + 1e-6


def corpus_of(*messages):
    return Corpus.from_messages(messages)
