from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.languages.baselines import BASELINES, baseline, random_messages

corpora = st.lists(st.text("abc", min_size=1, max_size=4).map(list), min_size=1, max_size=60).map(
    Corpus.from_messages
)


def ngram_counts(corpus, n):
    return Counter((len(m), i, m[i : i + n]) for m in corpus for i in range(len(m) - n + 1))


@given(corpora, st.sampled_from(BASELINES), st.integers(0, 3))
def test_each_distinct_message_gets_a_distinct_one_of_its_length(corpus, kind, seed):
    drawn = baseline(corpus, kind, seed=seed)
    assert drawn.lengths.tolist() == corpus.distinct().lengths.tolist()
    assert len(set(drawn)) == len(drawn)
    assert set(drawn.symbols) <= set(corpus.symbols)
    assert drawn == baseline(corpus, kind, seed=seed)


@given(corpora)
def test_shuffled_messages_are_anagrams(corpus):
    assert list(map(sorted, baseline(corpus, "shuffled"))) == list(map(sorted, corpus.distinct()))


@given(corpora, st.sampled_from([("positional", 1, 1), ("markov", 1, 2), ("markov", 2, 3)]))
def test_counts_at_each_position_are_kept_exactly(corpus, case):
    kind, order, n = case
    assert ngram_counts(baseline(corpus, kind, order=order), n) == ngram_counts(set(corpus), n)


@pytest.mark.parametrize(("kind", "gap"), [("positional", 1), ("markov", 2)])
def test_longer_dependencies_are_lost(kind, gap):
    rows = np.random.default_rng(0).integers(10, size=(2000, 6))
    rows[:, gap] = rows[:, 0]
    drawn = baseline(Corpus.from_messages(rows), kind)
    assert np.mean([m[0] == m[gap] for m in drawn]) == pytest.approx(0.1, abs=0.03)


def test_a_crowded_language_still_moves():
    crowded = {m for m in product("abcd", repeat=4) if m[0] != m[3]}
    drawn = set(baseline(Corpus.from_messages(sorted(crowded)), "markov"))
    assert len(drawn) == len(crowded)
    assert sum(m[0] == m[3] for m in drawn) > 30  # 48 if the rule were forgotten altogether


@pytest.mark.parametrize("kind", BASELINES)
def test_a_language_that_fills_its_space_comes_back(kind):
    everything = list(product("abc", repeat=5))
    assert sorted(baseline(Corpus.from_messages(everything), kind)) == everything


@pytest.mark.parametrize("length", [4, 100])
def test_random_is_uniform_at_every_position(length):
    skewed = np.random.default_rng(0).geometric(0.3, (3000, length)).clip(max=12)
    drawn = baseline(Corpus.from_messages(skewed), "random")
    for column in drawn.tokens.reshape(-1, length).T:
        assert np.bincount(column) / len(column) == pytest.approx(1 / 12, abs=0.03)


def test_random_messages_have_the_lengths_asked_for():
    drawn = random_messages(["x", "y"], [3, 1, 40], np.random.default_rng(0))
    assert drawn.lengths.tolist() == [3, 1, 40]
    assert drawn.symbols == ("x", "y")


@pytest.mark.parametrize("kind", BASELINES)
def test_command_finishes_on_one_message_and_says_so(sh, kind):
    done = sh(f"egi baseline {kind}", "5 5 5\n" * 9)
    assert done.stdout == "5 5 5\n"
    assert "1 distinct" in done.stderr


def test_command_refuses_options_of_another_kind(refusal):
    assert "--order" in refusal("egi baseline random --order 2", "a b\n", status=2)
    assert "MESSAGES" in refusal("egi baseline structured m.txt", status=2)
