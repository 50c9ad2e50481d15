import math
from functools import cache

import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from egi_cli.induction.induce.low_rank import LowRankGrammar, Size
from egi_cli.induction.induce.proposals import from_em, from_labels
from egi_cli.induction.induce.shape import SIDES, has_shape
from egi_cli.induction.induce.templates import TemplateSearch
from tests.induction.induce.oracles import as_sample, assert_describes, random_parses

LABELS, SLOTS, SYMBOLS = 2, 2, 3
STARTS, EMITS, PICKS, TAKES = range(4)


def derivations(weights, message, chained):
    """Every derivation, as its probability, the weights that it uses, and its brackets."""

    @cache
    def under(label, start, end):
        if end - start == 1:
            return [([(EMITS, (message[start], label))], [])]
        found = []
        for split in range(end - 1 if chained else start + 1, end):
            for slot, left, right in np.ndindex(SLOTS, LABELS, LABELS):
                own = [
                    (PICKS, (label, slot)),
                    (TAKES, (slot, left)),
                    (TAKES, (SLOTS + slot, right)),
                ]
                found += [
                    (own + a + b, [(start, end), *spans_a, *spans_b])
                    for a, spans_a in under(left, start, split)
                    for b, spans_b in under(right, split, end)
                ]
        return found

    for label in range(LABELS):
        for below, spans in under(label, 0, len(message)):
            used = [(STARTS, label), *below]
            yield math.prod(float(weights[kind][at]) for kind, at in used), used, spans


def model_of(seed, chained=False):
    shares = np.full(SYMBOLS, 1 / SYMBOLS)
    return LowRankGrammar(shares, LABELS, SLOTS, np.random.default_rng(seed), chained)


@pytest.mark.parametrize("chained", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_expected_counts_against_every_derivation(seed, chained):
    model, rng = model_of(seed, chained), np.random.default_rng(seed)
    messages = [rng.integers(SYMBOLS, size=length).tolist() for length in (4, 3, 3, 1)]
    expected, nats = [np.zeros(w.shape) for w in model.weights[:4]], []
    for message in messages:
        found = list(derivations(model.weights, message, chained))
        total = sum(probability for probability, _, _ in found)
        nats.append(-math.log(total))
        for probability, used, _ in found:
            for kind, at in used:
                expected[kind][at] += probability / total
    tokens, lengths = np.concatenate(messages, dtype=np.int32), np.array([4, 3, 3, 1])
    counts, costs = model.expected_counts(tokens, lengths)
    assert costs == pytest.approx(nats, rel=1e-5)
    for got, wanted in zip(counts, expected, strict=True):
        assert got == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_parse_has_the_most_expected_brackets(seed):
    model, message = model_of(seed), [0, 2, 1, seed % 3]
    found = list(derivations(model.weights, message, False))
    chances = {}
    for probability, _, spans in found:
        for span in spans:
            chances[span] = chances.get(span, 0) + probability
    best = max(sum(map(chances.get, spans)) for _, _, spans in found)
    trees = model.parse(Corpus.from_messages([[1], message])).take(np.array([1])).brackets()
    assert sum(map(chances.get, zip(trees.starts, trees.ends, strict=True))) == pytest.approx(best)


def test_long_messages_do_not_underflow():
    tokens = np.random.default_rng(0).integers(SYMBOLS, size=128, dtype=np.int32)
    counts, nats = model_of(0).expected_counts(tokens, np.array([128]))
    assert 128 < nats[0] / math.log(2) < np.inf  # past the range of a single float
    assert (counts[EMITS].sum(), counts[PICKS].sum()) == pytest.approx((128, 127), rel=1e-3)


@pytest.mark.parametrize("side", [None, *SIDES])
def test_em_proposes_trees_of_its_shape(side):
    messages = random_parses(0).sample
    grammar = from_em(messages, Size(8, 16, 20), np.random.default_rng(0), side)
    assert_describes(grammar, messages)
    assert has_shape(grammar, side)


def test_any_treebank_becomes_a_grammar():
    trees = parse_treebank(Text("trees", ["(S (NP (N a)) b)", "(S (S a b) b)", "(N a)"]))
    grammar = from_labels(trees)
    assert_describes(grammar, as_sample(trees.corpus))
    assert len(grammar) == 9  # two starts, three for S, NP -> N, N -> a, and two new preterminals


def test_templates_find_memorised_strings_of_several_lengths():
    rng = np.random.default_rng(0)
    strings = [rng.integers(12, size=length) for length in (5, 5, 5, 8, 8, 8, 8, 9)]
    noisy = [
        np.where(rng.random(len(s)) < 0.05, rng.integers(12, size=len(s)), s) for s in strings * 100
    ]
    messages = as_sample(Corpus.from_messages(noisy))
    search = TemplateSearch(messages, rng)
    for _ in range(25):
        search.step()
    assert_describes(search.best, messages)
    tops = search.best.lhs == 0
    assert sorted(search.best.arities[tops]) == list(map(len, strings))
    assert search.best.counts[tops] == pytest.approx(100, abs=2)
