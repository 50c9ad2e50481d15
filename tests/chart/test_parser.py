import math
from dataclasses import replace

import nltk
import numpy as np
import pytest

from egi_cli.chart import ChartParser, batches, runner
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.messages import read_messages
from tests.chart.grammars import all_messages, bits, enumerate_parses, grammar_of, random_grammar


def tree_bits(grammar, tree):
    """The cost of an NLTK tree, taking the likeliest of duplicate rules."""
    rules = sorted(grammar.to_nltk().productions(), key=lambda rule: rule.prob())
    table = {(rule.lhs(), rule.rhs()): rule.prob() for rule in rules}
    return sum(bits(table[rule.lhs(), rule.rhs()]) for rule in tree.productions())


@pytest.mark.parametrize("seed", range(40))
def test_scores_and_counts_agree_with_listing_every_parse(seed):
    grammar, corpus = random_grammar(seed, cycles=False), all_messages("ab", 4)
    corpus = Corpus.concatenate([corpus, corpus.take([3, 3, 20])])
    found = enumerate_parses(grammar, 4)
    counts = np.zeros(len(grammar))
    for message in corpus:
        for probability, rules in found[message]:
            np.add.at(counts, list(rules), probability / sum(p for p, _ in found[message]))
    inside = [bits(sum(p for p, _ in found[message])) for message in corpus]
    best = [bits(max((p for p, _ in found[message]), default=0)) for message in corpus]

    parser = ChartParser(grammar)
    assert parser.best_bits(corpus) == pytest.approx(best, abs=1e-9)
    assert parser.inside_bits(corpus) == pytest.approx(inside, abs=1e-9)
    assert parser.recognises(corpus).tolist() == [bool(found[message]) for message in corpus]
    assert parser.expected_counts(corpus)[0] == pytest.approx(counts, abs=1e-9)
    assert parser.expected_counts(corpus)[1] == pytest.approx(inside, abs=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_best_parses_agree_with_nltk(seed):
    grammar, corpus = random_grammar(seed), all_messages("ab", 6).take(np.arange(0, 126, 7))
    parser = ChartParser(grammar)
    trees, (counts, costs) = parser.best_parses(corpus), parser.best_counts(corpus)
    rule_bits = [bits(p) if p else 0 for p in grammar.probabilities]
    assert counts @ rule_bits == pytest.approx(costs[trees.parsed].sum())
    oracle = nltk.ViterbiParser(grammar.to_nltk())
    for message, tree, cost in zip(corpus, trees.to_nltk(), costs, strict=True):
        assert cost == pytest.approx(bits(sum(t.prob() for t in oracle.parse(message))), abs=1e-9)
        assert tuple(tree.leaves()) == message
        if math.isinf(cost):
            assert tree == nltk.Tree("NOPARSE", list(message))
        else:
            assert tree_bits(grammar, tree) == pytest.approx(cost, abs=1e-8)


def inside_by_iteration(grammar, message):
    """Apply every rule to every span until the unary cycles have converged."""
    chart = {}

    def sequence(items, i, j):
        if len(items) > 1:
            splits = range(i + 1, j)
            return sum(sequence(items[:1], i, k) * sequence(items[1:], k, j) for k in splits)
        if items[0] < 0:
            return float(message[i:j] == (grammar.symbols[~items[0]],))
        return chart[i, j][items[0]]

    rules = list(grammar)
    for width in range(1, len(message) + 1):
        for i in range(len(message) - width + 1):
            span, previous = (i, i + width), None
            chart[span] = np.zeros(len(grammar.labels))
            while not np.array_equal(previous, chart[span]):
                previous = chart[span]
                terms = [p * sequence(rhs, *span) for _, rhs, p in rules]
                chart[span] = np.bincount(grammar.lhs, terms)
    return chart[0, len(message)][0]


@pytest.mark.parametrize("seed", range(25))
def test_unary_cycles_are_summed_and_counted(seed):
    grammar, corpus = random_grammar(seed), Corpus.from_messages(["a", "b a", "a b a", "b b a b"])
    counts, costs = ChartParser(grammar).expected_counts(corpus)
    assert costs == pytest.approx([bits(inside_by_iteration(grammar, m)) for m in corpus], abs=1e-9)

    # An expected count is the derivative of the log likelihood by the rule's log probability.
    parsed = corpus.take(np.isfinite(costs))
    direction = np.random.default_rng(seed).normal(size=len(grammar))
    up, down = (
        ChartParser(replace(grammar, probabilities=grammar.probabilities * 2 ** (step * direction)))
        for step in (1e-6, -1e-6)
    )
    slope = (down.inside_bits(parsed).sum() - up.inside_bits(parsed).sum()) / 2e-6
    assert counts @ direction == pytest.approx(slope, abs=1e-5)


def test_512_symbols_do_not_underflow():
    grammar = grammar_of("TOP -> TOP TOP [0.25] | 'a' [0.001] | 'b' [0.749]")
    corpus = Corpus.from_messages(["a " * 512, "a a"])
    best = 511 * 2 + 512 * bits(0.001)
    trees = math.log2(math.comb(1022, 511) // 512)
    parser = ChartParser(grammar)
    assert parser.best_bits(corpus)[0] == pytest.approx(best, abs=1e-6)
    assert parser.inside_bits(corpus)[0] == pytest.approx(best - trees, abs=1e-6)
    assert len(parser.best_parses(corpus).starts) == 1023 + 3
    counts, _ = parser.expected_counts(Corpus.from_messages(["a " * 120, "a b", "a " * 120]))
    assert counts == pytest.approx([2 * 119 + 1, 2 * 120 + 1, 1])


def test_a_likely_dead_end_does_not_hide_an_unlikely_parse():
    grammar = grammar_of("""
        TOP -> Cheap 'x' [0.5] | Dear 'y' [0.5]
        Cheap -> Cheap 'a' [0.99] | 'a' [0.01]
        Dear -> Dear 'a' [0.001] | 'a' [0.999]""")
    cost = ChartParser(grammar).inside_bits(Corpus.from_messages(["a " * 400 + "y"]))
    assert cost == pytest.approx([1 + 399 * bits(0.001) + bits(0.999)], abs=1e-6)


def test_wide_flat_rules():
    rows = np.random.default_rng(0).integers(5, size=(9, 500))
    sides = [" ".join(f"'{symbol}'" for symbol in row) for row in rows[:8]]
    grammar = grammar_of("\n".join(f"TOP -> {side} [0.125]" for side in sides))
    parser, corpus = ChartParser(grammar), Corpus.from_messages(rows)
    assert parser.best_bits(corpus) == pytest.approx([3] * 8 + [math.inf])
    assert np.diff(parser.best_parses(corpus).offsets).tolist() == [1] * 9


def test_a_long_unary_chain_is_kept_in_the_tree():
    chain = [f"L{i} -> L{i + 1} [1.0]" for i in range(3000)]
    parser = ChartParser(grammar_of("\n".join([*chain, "L3000 -> 'a' [1.0]"])))
    trees = parser.best_parses(Corpus.from_messages(["a"]))
    assert trees.node_labels.tolist() == list(range(3001))


def test_a_cycle_with_no_way_out_derives_nothing():
    grammar = grammar_of("TOP -> A [0.5] | 'a' [0.5]\nA -> B [1.0]\nB -> A [1.0]")
    assert ChartParser(grammar).inside_bits(Corpus.from_messages(["a"])) == pytest.approx([1])


def test_a_cycle_whose_sum_diverges_is_refused():
    grammar = grammar_of("TOP -> TOP [1.0] | 'a' [0.005]")
    with pytest.raises(EgiError, match="'TOP' lead back to it"):
        ChartParser(grammar).best_bits(Corpus.from_messages(["a"]))


def test_unknown_symbols_mean_no_parse():
    parser = ChartParser(grammar_of("TOP -> 'a' 'b' [1.0]"))
    corpus = Corpus.from_messages(["a z", "a b", "z"])
    assert parser.inside_bits(corpus).tolist() == [math.inf, 0, math.inf]
    assert parser.best_parses(corpus).parsed.tolist() == [False, True, False]
    assert parser.best_parses(corpus.take([2])).parsed.tolist() == [False]
    assert len(parser.best_parses(corpus.take([]))) == 0


def test_results_do_not_depend_on_batches_or_the_size_of_the_chart(monkeypatch):
    grammar, corpus = random_grammar(3), all_messages("ab", 9)

    def results():
        parser = ChartParser(grammar)
        return *parser.expected_counts(corpus), parser.best_parses(corpus).node_labels

    expected = results()
    monkeypatch.setattr(batches, "_ROW_LENGTH", 20)
    monkeypatch.setattr(batches, "_BATCH_SPLITS", 5000)
    monkeypatch.setattr(runner, "_FIRST_CAPACITY", 256)
    for found, wanted in zip(results(), expected, strict=True):
        assert found == pytest.approx(wanted)


def test_the_original_toolkits_grammar_agrees_with_nltk(shared):
    grammar = read_grammar(shared / "reference/grammars/V13L5s0.original-toolkit.pcfg")
    corpus = read_messages(shared / "corpora/paper/V13L5s0_eval.txt").take(np.arange(20))
    oracle = nltk.ViterbiParser(grammar.to_nltk())
    expected = [bits(next(oracle.parse(message)).prob()) for message in corpus]
    assert ChartParser(grammar).best_bits(corpus) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_new_weights_give_what_a_new_parser_would(seed):
    grammar, corpus = random_grammar(seed), all_messages("ab", 5)
    factors = np.random.default_rng(seed).choice([0, 0.3, 1], len(grammar), p=[0.1, 0.4, 0.5])
    weights, parser = grammar.probabilities * factors, ChartParser(grammar)
    before = parser.inside_bits(corpus)
    kept, fresh = parser.reweighted(weights), ChartParser(replace(grammar, probabilities=weights))
    assert kept.best_bits(corpus) == pytest.approx(fresh.best_bits(corpus))
    assert kept.best_counts(corpus)[0] == pytest.approx(fresh.best_counts(corpus)[0])
    assert kept.expected_counts(corpus)[0] == pytest.approx(fresh.expected_counts(corpus)[0])
    assert np.array_equal(parser.inside_bits(corpus), before)


@pytest.mark.parametrize("seed", range(4))
def test_parses_keep_their_rule_numbers(seed):
    grammar, corpus = random_grammar(seed), all_messages("abc", 4)
    trees, rules = ChartParser(grammar).best_derivations(corpus)
    productions = grammar.to_nltk().productions()
    parsed = [tree for tree in trees.to_nltk() if tree.label() != "NOPARSE"]
    expected = [(rule.lhs(), rule.rhs()) for tree in parsed for rule in tree.productions()]
    assert [(productions[r].lhs(), productions[r].rhs()) for r in rules[rules >= 0]] == expected
    assert np.count_nonzero(rules < 0) == len(corpus) - len(parsed) > 0
