"""The rules of the verdict, on grammars that are given and not searched for."""

import itertools
import math

import numpy as np
import pytest

from benchmarks import languages
from benchmarks.languages import grammar_of
from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from egi_cli.languages.sampling import sample
from egi_cli.measures.independence import padding_of
from egi_cli.parsers.branching import parse_branching
from egi_cli.study.judging import chains
from egi_cli.study.judging.baselines import Comparison, same_shape_share
from egi_cli.study.judging.parses import Parses
from egi_cli.study.judging.prediction import prediction_claim
from egi_cli.study.judging.syntax import SyntaxVerdict
from egi_cli.study.judging.usage import Usage

WORDS = "W: a b | c d e | b b | e a | d c a"
CLASSES = "D: a | b; N: c | d | e | f; V: g | h | i"


def grammar(text):
    """`A: x y | z; B: …`, with equal weights."""
    entries = (entry.split(":") for entry in text.split(";"))
    return grammar_of({a.strip(): dict.fromkeys(sides.split("|"), 1.0) for a, sides in entries})


def parses(text, size=500):
    return Parses(grammar(text), sample(grammar(text), size, max_length=30))


def verdict(free, rival, messages):
    return SyntaxVerdict(messages, grammar(free), grammar(rival), Usage.of(messages))


@pytest.mark.parametrize(
    ("text", "reused"),
    [
        (f"S: W W W | W W; {WORDS}", False),
        (f"S: P P; P: W W; {WORDS}", False),  # an abbreviation
        (f"T: S; S: W S | W; {WORDS}", False),  # a chain
        ("S: A B | B A; A: a | X; B: b | X; X: c | d", False),  # classes of classes
        (f"S: A B; A: D N | N; B: V | V N; {CLASSES}", False),  # each in one place
        (f"S: A V A; A: D N | N; {CLASSES}", True),
        (f"S: A A; A: W X | X W; X: f g | g f | h h; {WORDS}", True),
        ("T: S; S: a S b | c", True),
    ],
)
def test_a_phrase_is_more_than_a_word_and_stands_in_several_places(text, reused):
    assert bool(parses(text).reused_phrases()) is reused


def test_nesting_is_what_a_walk_of_the_trees_finds():
    found = parses("T: S; S: a S | S b c | d | e | f")

    def nests(tree, start=0, above=()):
        end = start + len(tree.leaves())
        within = any(label == tree.label() and a < start and end < b for label, a, b in above)
        if within and end - start > 1:
            return True
        above, inside = [*above, (tree.label(), start, end)], []
        for child in tree:
            inside.append(not isinstance(child, str) and nests(child, start, above))
            start += 1 if isinstance(child, str) else len(child.leaves())
        return any(inside)

    expected = list(map(nests, found.trees.to_nltk()))
    assert found.nesting().messages.tolist() == expected
    assert 0 < sum(expected) < len(expected)
    assert parses("T: S; S: a S | b").nesting() is None


def test_recursion_does_not_pay_where_depth_is_fixed():
    recursive = "T: S; S: a S b | c S d | m"
    layers = sample(grammar("S: a A b | c A d; A: a m b | c m d"), 300)
    assert parses(recursive).nesting().pays
    assert not Parses(grammar(recursive), layers).nesting().pays


def test_slots_templates_and_chains_differ_in_their_parses():
    slots, listed = parses(f"S: D N V; {CLASSES}"), parses(f"S: D N V | V D N | N V D; {CLASSES}")
    assert slots.dependence() == pytest.approx(0, abs=1e-6)
    assert listed.dependence() / 500 == pytest.approx(2 * math.log2(3), abs=0.03)
    assert listed.rows_per_rule() == pytest.approx(1, abs=0.02)
    assert parses(f"S: W W W; {WORDS}").rows_per_rule() == pytest.approx(125 / 6, rel=0.05)


def test_the_hidden_chains_counts_are_those_of_all_paths():
    rng = np.random.default_rng(0)
    corpus = Corpus.from_messages(["0 1", "2", "1 1 0 2", "2 0"])
    moves, emissions = rng.dirichlet([1, 1], 3), rng.dirichlet([1, 1, 1], 2)
    nats, moved, emitted = 0.0, np.zeros((3, 2)), np.zeros((2, 3))
    for message in ([int(s) for s in m] for m in corpus):
        paths = list(itertools.product(range(2), repeat=len(message)))
        weights = [(moves[(2, *p[:-1]), p] * emissions[p, message]).prod() for p in paths]
        nats -= math.log(sum(weights))
        for path, weight in zip(paths, weights, strict=True):
            np.add.at(moved, ((2, *path[:-1]), path), weight / sum(weights))
            np.add.at(emitted, (path, message), weight / sum(weights))
    found = chains._expected_counts(chains._columns(corpus), moves, emissions)
    for ours, expected in zip(found, (nats, moved, emitted), strict=True):
        assert ours == pytest.approx(expected)


def test_pairing_up_a_chain_of_fixed_length_is_no_hierarchy():
    """The grammar beats a rival that pays for the length, but not a chain that is told it."""
    classes = "A: a | b | c | d; B: e | f | g | h"
    paired = f"S: P P P; P: A A | A B | B A | B B; {classes}"
    messages = sample(grammar(paired), 300)
    judged = verdict(paired, f"T: S; S: A S | B S | A | B; {classes}", messages)
    assert judged.saving > 0.1
    assert judged.free.reused_phrases()
    assert not judged.hierarchy
    assert "Markov chain" in judged.claim(("", "")).caveats[0]


def test_a_negative_verdict_says_what_could_have_been_found():
    text = f"S: D N V N | V D N N; {CLASSES}"
    few, many = (verdict(text, text, sample(grammar(text), n)) for n in (150, 2000))
    assert "too few to rule hierarchy out" in few.claim(("", "")).caveats[0]
    assert "From 2,000 messages" in many.claim(("", "")).caveats[0]


def test_the_verdict_says_when_an_ngram_predicts_better():
    drawn = languages.markov(1100, 1)
    messages, held_out = drawn.take(range(1000)), drawn.take(range(1000, 1100))
    anything = "T: S; S: A S | A; A: " + " | ".join(messages.symbols)
    judged = verdict(anything, anything, messages)
    assert "n-gram" in prediction_claim(judged, held_out).caveats[0]
    text = "T: S; S: a S a | b S b | c"
    judged = verdict(text, text, sample(grammar(text), 1000, max_length=30))
    assert not prediction_claim(judged, sample(grammar(text), 100, max_length=30, seed=1)).caveats


def test_one_more_replicate_passes_the_bound_once_in_a_hundred():
    draws = np.random.default_rng(0).normal(10, 1, (5000, 6)).tolist()
    beaten = [Comparison("random", score, others, 0).beaten for score, *others in draws]
    assert np.mean(beaten) == pytest.approx(0.01, abs=0.004)


@pytest.mark.parametrize(("score", "beaten"), [(100, False), (99.5, False), (98.9, True)])
def test_replicates_that_tie_leave_an_uncertainty_of_one_percent(score, beaten):
    comparison = Comparison("random", score, [100.0] * 3, 0)
    assert (comparison.uncertainty, comparison.beaten) == (1, beaten)


@pytest.mark.parametrize(
    ("counts", "collapsed"),
    [([40], True), ([1], False), ([1, 1, 1], False), ([950] + [1] * 60, True), ([9] * 60, False)],
)
def test_collapse(counts, collapsed):
    corpus = Corpus.from_messages([[n] for n, count in enumerate(counts) for _ in range(count)])
    assert Usage.of(corpus).collapsed is collapsed


def test_a_rare_symbol_at_an_edge_is_not_padding():
    messages = [f"{a} {b} {a}" for a in "abc" for b in "abc"]
    assert padding_of(Corpus.from_messages([*messages, "a c z"])) == []
    assert padding_of(Corpus.from_messages([*messages, "a z z"])) == ["z"]
    assert padding_of(Corpus.from_messages([f"{m} z" for m in messages])) == ["z"]


def test_same_shape_counts_only_trees_that_could_have_differed():
    corpus = Corpus.from_messages(["a", "a b", "a b c", "c b a", "a b c d", "a a a a"])
    assert same_shape_share(parse_branching(corpus, "left")) == 1
    assert same_shape_share(parse_branching(corpus.take([0, 1, 2, 4]), "left")) == 0
    lines = ["(X a (X b c))", "(X b (X b c))", "(X (X a b) c)", "(X a b)"]
    assert same_shape_share(parse_treebank(Text("trees", lines))) == 0.5
