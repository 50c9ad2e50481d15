"""Each move against a total that is recomputed from the definitions."""

import weakref
from collections import Counter

import numpy as np
import pytest

from egi_cli.core.arrays import row_numbers
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.induction.induce.climb import Climb, Proposal
from egi_cli.induction.induce.folding import NEW, Fold, Folds, fold, inline, inline_gains
from egi_cli.induction.induce.kicks import KICKS, Kicks, site_gains
from egi_cli.induction.induce.sample import Reparser
from egi_cli.induction.induce.shape import SIDES, has_shape, unfold
from egi_cli.induction.kernels.merging import find_merges
from tests.induction.induce.oracles import (
    as_sample,
    assert_describes,
    corpus_of,
    description_length,
    random_parses,
    rules_of,
)

SEEDS = range(4)


def gain(before, after):
    symbols = len(before.symbols)
    lengths = (description_length(rules_of(grammar), symbols) for grammar in (before, after))
    return next(lengths) - next(lengths)


def relabelling_error(before, after):
    """What a gain leaves out: the change in the price of a label, on the change in size."""
    written = [len(g.rhs) + len(g) - g.lexical.sum() for g in (before, after)]
    return (written[0] - written[1]) * (after.label_bits - before.label_bits)


@pytest.mark.parametrize("seed", range(10))
def test_merges_gain_what_they_say_with_unary_rules_and_shared_symbols(seed):
    parses = random_parses(seed, size=40)
    halves = np.random.default_rng(seed).integers(2, size=len(parses.rules))
    grammar = parses.relabelled(2 * parses.trees.node_labels + halves * (parses.sites >= 0))
    merges = find_merges(
        grammar, np.minimum(np.arange(grammar.labels, dtype=np.int32), 1), gdl_weight=1
    )
    assert len(merges.gains) > 3
    rules, symbols = rules_of(grammar), len(grammar.symbols)
    for gone, kept, claimed in zip(*merges, strict=True):
        merged = Counter()
        for rule, count in rules.items():
            merged[tuple(kept if item == gone else item for item in rule)] += count
        del merged[kept, kept]
        saved = description_length(rules, symbols) - description_length(merged, symbols)
        assert claimed == pytest.approx(saved)
        rules = merged


def test_a_merge_drops_the_unary_rule_between_its_labels():
    rules = [
        (0, [1, 3], 9),
        (0, [2, 3], 9),
        (1, [2], 5),
        (1, [~0], 4),
        (2, [~0], 14),
        (3, [~1], 18),
    ]
    grammar = CountedGrammar.from_rules("ab", rules)
    merges = find_merges(grammar, np.array([0, 1, 1, 1], np.int32))
    merged = grammar.relabelled(merges.survivors(4)).pooled()
    assert rules_of(merged) == {(0, 1, 2): 18, (1, ~0): 18, (2, ~1): 18}
    assert merges.gains.tolist() == pytest.approx([gain(grammar, merged)])


@pytest.mark.parametrize("seed", SEEDS)
def test_folds_gain_what_they_say(seed):
    parses = random_parses(seed)
    grammar, folds, exact = parses.grammar, Folds(parses.grammar), Counter()
    for number in np.flatnonzero(np.isfinite(folds.gains)).tolist():
        candidate = folds[number]
        folded = fold(grammar, [candidate])
        if number % 7 == 0:
            assert_describes(folded, parses.sample)
        # The promise holds for one run to a rule, unless more rules fall together.
        rules = grammar.offsets.searchsorted(candidate.starts, "right") - 1
        saved = gain(grammar, folded) - relabelling_error(grammar, folded)
        if len(set(rules)) == len(rules) and candidate.label not in grammar.lhs[rules]:
            exact[saved == pytest.approx(folds.gains[number])] += 1
            assert saved >= folds.gains[number] - 1e-6
    assert exact[True] > 50
    assert exact[True] > 4 * exact[False]


def test_overlapping_runs_are_folded_from_the_left():
    grammar = CountedGrammar.from_rules("a", [(0, [1, 1, 1], 2), (1, [~0], 6)])
    folded = fold(grammar, [Fold(np.array([1, 0]), np.array([3, 2]), NEW)])
    assert rules_of(folded) == {(0, 2, 1): 2, (2, 1, 1): 2, (1, ~0): 6}


@pytest.mark.parametrize("seed", SEEDS)
def test_inlining_gains_what_it_says(seed):
    parses, checked = random_parses(seed), 0
    for _, candidate in Folds(parses.grammar).best(40):
        grammar = fold(parses.grammar, [candidate])
        gains = inline_gains(grammar)
        for label in np.flatnonzero(np.isfinite(gains)).tolist():
            inlined = inline(grammar, label)
            assert_describes(inlined, parses.sample)
            saved = gain(grammar, inlined) - relabelling_error(grammar, inlined)
            assert saved >= gains[label] - 1e-6
            checked += saved == pytest.approx(gains[label])
    assert checked > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_site_moves_gain_what_they_say(seed):
    parses = random_parses(seed)
    grammar, gains, sites = parses.grammar, site_gains(parses), parses.sites
    assert np.array_equal(grammar.rhs[sites[sites >= 0]], parses.trees.node_labels[sites >= 0])
    recursive = grammar.rhs == grammar.lhs[row_numbers(grammar.offsets)]
    outcomes = Counter()

    def check(kind, claimed, after, site):
        if np.isfinite(claimed) and not recursive[site] and after.labels >= grammar.labels:
            saved = gain(grammar, after) - relabelling_error(grammar, after)
            assert saved >= claimed - 1e-6
            outcomes[kind] += saved == pytest.approx(claimed)

    for site in range(len(grammar.rhs)):
        labels = np.where(sites == site, grammar.labels, parses.trees.node_labels)
        check("fresh", gains.fresh[site], parses.relabelled(labels), site)
        check("inline", gains.inline[site], parses.inlined(sites == site), site)
    for key, claimed in zip(gains.keys, gains.inline_rule, strict=True):
        site, rule = divmod(key, len(grammar))
        check("rule", claimed, parses.inlined((sites == site) & (parses.rules == rule)), site)
    assert min(outcomes[kind] for kind in ("fresh", "inline", "rule")) > 2


@pytest.mark.parametrize("kick", [k for k in KICKS if k is not Kicks.ban], ids=lambda k: k.__name__)
def test_kicks_leave_trees_over_the_same_messages(kick):
    changed = 0
    for seed in SEEDS:
        parses = random_parses(seed)
        kicks = Kicks(parses, None, np.random.default_rng(seed))
        for _ in range(3):
            kicked = kick(kicks)
            assert_describes(kicked, parses.sample)
            changed += rules_of(kicked) != rules_of(parses.grammar)
    assert changed > 6


def test_a_banned_rule_is_kept_only_where_nothing_else_parses():
    rules = [(0, [1, 1], 9), (0, [2, 1], 1), (1, [~0], 18), (1, [~1], 1), (2, [~0], 1)]
    reparser = Reparser(as_sample(corpus_of(*9 * ["a a"], "a b")))
    parses = reparser.parses(CountedGrammar.from_rules("ab", rules))
    parses.grammar = CountedGrammar.from_rules("ab", rules)
    kicks = Kicks(parses, None, np.random.default_rng(0))
    outcomes = [reparser.reparse(kicks.ban()) for _ in rules]
    for grammar in outcomes:
        assert_describes(grammar, reparser.sample)
    assert {len(grammar) for grammar in outcomes} == {
        3,
        4,
    }  # the first rule gives way to the second


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("seed", SEEDS)
def test_unfolding_is_finite_state_and_a_climb_keeps_it_so(seed, side):
    parses = random_parses(seed)
    assert not has_shape(parses.grammar, side)
    unfolded = unfold(parses.grammar, parses.trees, parses.rules, parses.sample.repeats, side)
    assert has_shape(unfolded, side)
    assert_describes(unfolded, parses.sample)
    climb = Climb(parses.sample, Proposal(unfolded, side), np.random.default_rng(seed))
    for _ in range(30):
        climb.step()
        assert has_shape(climb.best, side)
    assert_describes(climb.best, parses.sample)
    assert climb.best.bits < unfolded.bits


@pytest.mark.parametrize("side", [None, *SIDES])
def test_covering_adds_rules_for_new_symbols_and_new_lengths(side):
    grammar = CountedGrammar.from_rules("bc", [(0, [1, 2], 5), (1, [~0], 5), (2, [~1], 5)])
    messages = as_sample(corpus_of("b c", "b c", "a c", "b c b c d", "d"))
    covered = Reparser(messages).cover(grammar, side)
    assert_describes(covered, messages)
    assert has_shape(covered, side)
    assert rules_of(covered)[0, 1, 2] == 3


def test_folds_are_freed_without_the_cycle_collector():
    folds = Folds(random_parses(0).grammar)
    alive = weakref.ref(folds)
    del folds
    assert alive() is None
