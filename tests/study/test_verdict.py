from dataclasses import replace

import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from egi_cli.languages.baselines import BASELINES
from egi_cli.parsers.branching import parse_branching
from egi_cli.study.verdict import Comparison, Usage, Verdict, same_shape_share
from egi_cli.study.wording import caveats, headline

USAGE = Usage(5000, 1000, 10, 5, 5, 0.01)


def verdict(beats=(), ccl=10.0, usage=USAGE, same_shape=0.2, overlap=0.0):
    comparisons = [Comparison(b, 10, [12 if b in beats else 10] * 5, overlap) for b in BASELINES]
    scores = {"flat": 11, "left": 10, "right": 10.5, "ccl": ccl}
    return Verdict(usage, "ccl", scores, comparisons, same_shape)


def test_one_more_replicate_passes_the_bound_once_in_a_hundred():
    draws = np.random.default_rng(0).normal(10, 1, (5000, 6)).tolist()
    beaten = [Comparison("random", score, others, 0).beaten for score, *others in draws]
    assert np.mean(beaten) == pytest.approx(0.01, abs=0.004)


@pytest.mark.parametrize(("score", "beaten"), [(100, False), (99.5, False), (98.9, True)])
def test_a_saving_must_reach_one_percent_even_without_noise(score, beaten):
    assert Comparison("random", score, [100.0] * 5, 0).beaten is beaten


@pytest.mark.parametrize(
    ("beats", "ccl", "expected"),
    [(BASELINES, 9.8, True), (BASELINES, 9.95, False), (BASELINES[:3], 9, False), ((), 9, False)],
)
def test_hierarchy_is_named_only_when_brackets_pay_and_chains_fail(beats, ccl, expected):
    judged = verdict(beats, ccl)
    assert judged.hierarchy is expected
    assert ("hierarch" in " ".join([headline(judged), *caveats(judged)])) is expected


def test_each_rung_has_its_own_headline():
    assert len({headline(verdict(BASELINES[:rungs])) for rungs in range(5)}) == 5


def test_caveats_appear_only_when_they_apply():
    assert caveats(verdict()) == []
    assert "n-gram" in caveats(replace(verdict(), ngram_saving=0.2))[0]
    assert "one shape" in caveats(verdict(same_shape=1))[0]
    assert "little room" in caveats(verdict(overlap=0.8))[0]
    assert "too few" in caveats(verdict(usage=Usage(100, 100, 10, 5, 5, 0.03)))[0]


@pytest.mark.parametrize(
    ("counts", "collapsed"),
    [([40], True), ([1], False), ([1, 1, 1], False), ([950] + [1] * 60, True), ([9] * 60, False)],
)
def test_collapse(counts, collapsed):
    corpus = Corpus.from_messages([[n] for n, count in enumerate(counts) for _ in range(count)])
    assert Usage.of(corpus).collapsed is collapsed


def test_same_shape_counts_only_trees_that_could_have_differed():
    corpus = Corpus.from_messages(["a", "a b", "a b c", "c b a", "a b c d", "a a a a"])
    assert same_shape_share(parse_branching(corpus, "left")) == 1
    assert same_shape_share(parse_branching(corpus.take([0, 1, 2, 4]), "left")) == 0
    lines = ["(X a (X b c))", "(X b (X b c))", "(X (X a b) c)", "(X a b)"]
    assert same_shape_share(parse_treebank(Text("trees", lines))) == 0.5
