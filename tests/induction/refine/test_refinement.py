from dataclasses import replace

import nltk
import numpy as np
import pytest

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.errors import EgiError
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.formats.messages import read_messages, write_messages
from egi_cli.induction.bmm import label_bmm
from egi_cli.induction.refine import chain, refine
from egi_cli.induction.refine.estimation import Estimate
from egi_cli.induction.refine.network import AHEAD, Network, Shape, _features
from egi_cli.languages.sampling import sample
from egi_cli.languages.structured import structured
from egi_cli.parsers.ccl import parse_ccl
from tests.chart.grammars import all_messages, grammar_of, random_grammar

ANY_STRING = grammar_of("TOP -> TOP P [0.7] | P [0.3]\nP -> 'a' [0.4] | 'b' [0.3] | 'c' [0.3]")
AGREEMENT = grammar_of("""
    TOP -> 'a' M 'a' [0.5] | 'b' M 'b' [0.3] | 'c' M 'c' [0.2]
    M -> 'a' 'b' [0.5] | 'c' [0.2] | 'b' 'b' 'c' [0.3]""")


def mean_bits(grammar, corpus):
    return ChartParser(grammar).inside_bits(corpus).mean()


@pytest.mark.parametrize("max_rules", [None, 120, 16])
def test_the_result_is_a_distribution_over_all_messages_of_the_known_lengths(max_rules, tmp_path):
    corpus = sample(AGREEMENT, 300)
    unrelated = grammar_of("TOP -> 'c' [1.0]")
    write_grammar(refine(unrelated, corpus, max_rules=max_rules), tmp_path / "g")
    refined = read_grammar(tmp_path / "g")
    everything = all_messages("abc", 5)
    probabilities = 2 ** -ChartParser(refined).inside_bits(everything)
    assert (probabilities > 0).tolist() == (everything.lengths >= 3).tolist()
    assert probabilities.sum() == pytest.approx(1)
    assert len(nltk.PCFG.fromstring((tmp_path / "g").read_text()).productions()) <= (
        max_rules or 60_000
    )


def test_a_grammar_that_knows_nothing_comes_close_to_the_truth():
    training, unseen = sample(AGREEMENT, 1000), sample(AGREEMENT, 1000, seed=1)
    truth = mean_bits(AGREEMENT, unseen)
    assert mean_bits(ANY_STRING, unseen) > truth + 5
    assert mean_bits(refine(ANY_STRING, training), unseen) < truth + 0.1
    assert mean_bits(refine(ANY_STRING, training, max_rules=16), unseen) > truth + 1


def test_splitting_finds_agreement_across_nested_phrases():
    def nesting(inner):
        pairs = " | ".join(f"{left} TOP {right} [0.3]" for left, right in inner)
        return f"TOP -> {pairs} | 'x' [0.4]\n"

    truth = grammar_of(nesting([("'a'", "'a'"), ("'b'", "'b'")]))
    coarse = grammar_of(nesting([("P", "P"), ("P", "P")]) + "P -> 'a' [0.5] | 'b' [0.5]")
    training = sample(truth, 400, max_length=15)
    longer = Corpus.from_messages(["a b b " * 4 + "x" + " b b a" * 4])
    assert mean_bits(coarse, longer) > mean_bits(truth, longer) + 11
    assert mean_bits(refine(coarse, training), longer) < mean_bits(truth, longer) + 3


@pytest.mark.parametrize("seed", range(8))
def test_halves_without_noise_give_the_same_probabilities(seed):
    class Still:
        standard_normal = staticmethod(np.zeros)
        integers = np.random.default_rng(seed).integers

    grammar, corpus = random_grammar(seed), all_messages("ab", 5)
    counted = CountedGrammar.of(grammar, grammar.probabilities)
    halved = Estimate.of_halves(counted, Still()).grammar.estimated()
    assert len(halved) > len(grammar)
    expected = ChartParser(grammar).inside_bits(corpus)
    assert ChartParser(halved).inside_bits(corpus) == pytest.approx(expected)


def test_the_networks_gradients_match_finite_differences():
    rng, shape = np.random.default_rng(0), Shape(end=3, shortest=2, longest=4)
    messages = np.array([[0, 2, 1, 1] + [3] * AHEAD, [1, 0, 3, 3] + [3] * AHEAD], dtype=np.uint8)
    lengths = np.array([3, 1])
    sizes = [(_features(shape, messages, lengths).shape[1], 6), (6, AHEAD * 4)]
    weights = [rng.normal(size=size) * 0.5 for size in sizes]
    directions = [rng.normal(size=size) for size in sizes]

    def loss(step):
        moved = Network(shape, [w + step * d for w, d in zip(weights, directions, strict=True)])
        futures = moved.predict(messages, lengths)
        return -sum(
            weight * np.log(futures[row, k, messages[row, lengths[row] + k]]) / 2
            for row in range(2)
            for k, weight in enumerate([1, 0.3, 0.2, 0.2])
        )

    gradients = list(Network(shape, weights).gradients(messages, lengths))[::-1]
    slope = sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-5)


def test_the_structured_language_keeps_its_true_cost():
    language = structured(27, 5, count=2500)
    order = np.random.default_rng(0).permutation(2500)
    training, unseen = language.messages.take(order[:2000]), language.messages.take(order[2000:])
    refined = refine(label_bmm(parse_ccl(training)).grammar, training)
    assert mean_bits(refined, unseen) < mean_bits(language.grammar, unseen) + 0.3


@pytest.mark.parametrize(
    "messages", [["a"], ["a b"] * 30, ["z y"], ["a"] * 200 + ["a b " * 150]], ids=len
)
def test_degenerate_corpora(messages, monkeypatch):
    monkeypatch.setattr(chain, "_PREFIXES", 10_000)
    corpus = Corpus.from_messages(messages)
    refined = refine(AGREEMENT, corpus)
    other = Corpus.from_messages(["c " * length for length in corpus.lengths])
    assert np.isfinite([mean_bits(refined, corpus), mean_bits(refined, other)]).all()


def test_rare_symbols_are_covered(monkeypatch):
    monkeypatch.setattr(chain, "_MOST_SYMBOLS", 3)
    corpus = Corpus.from_messages(["a b", "a c", "a d", "a b", "e a"] * 10)
    refined = refine(grammar_of("TOP -> 'f' [1.0]"), corpus)
    pairs = Corpus.from_messages([x, y] for x in "abcdef" for y in "abcdef")
    assert (2 ** -ChartParser(refined).inside_bits(pairs)).sum() == pytest.approx(1)
    assert ChartParser(refined).recognises(pairs).all()


def test_too_few_rules_are_refused():
    with pytest.raises(EgiError, match="need room for 16 rules"):
        refine(AGREEMENT, sample(AGREEMENT, 50), max_rules=15)


@pytest.mark.parametrize(("default", "most"), [(20, 20), (10, 16)])
def test_the_default_is_passed_only_by_what_the_symbols_need(monkeypatch, default, most):
    monkeypatch.setattr("egi_cli.induction.refine.refinement.DEFAULT_RULES", default)
    assert len(refine(ANY_STRING, sample(AGREEMENT, 300))) <= most


def test_the_command_gives_the_same_bytes_on_any_number_of_threads(sh, tmp_path):
    write_grammar(replace(ANY_STRING, settings="typed in"), tmp_path / "g")
    write_messages(sample(AGREEMENT, 400), tmp_path / "m")
    one = sh("OMP_NUM_THREADS=1 egi refine g m").stdout
    assert sh("OMP_NUM_THREADS=3 egi refine g < m").stdout == one
    assert sh("egi refine - m --seed 1 < g").stdout.splitlines()[2:] != one.splitlines()[2:]
    assert "# settings: typed in | refine --max-rules 60000 --seed 0" in one


def test_the_papers_largest_language(shared):
    training = read_messages(shared / "corpora/paper/V27L10s0_orig.txt")
    refined = refine(label_bmm(parse_ccl(training)).grammar, training)
    assert len(refined) <= 60_000
    assert mean_bits(refined, read_messages(shared / "corpora/paper/V27L10s0_eval.txt")) <= 21
