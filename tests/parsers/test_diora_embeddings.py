import itertools
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.progress import silent
from egi_cli.parsers.diora.embeddings import cooccurrences, learn_vectors
from egi_cli.parsers.diora.kernels.glove import glove_pass
from egi_cli.parsers.diora.settings import DioraSettings


@given(st.lists(st.text("abcx", min_size=1, max_size=25).map(list), min_size=1, max_size=5))
def test_cooccurrences_close_the_gaps_of_dropped_symbols(messages):
    corpus = Corpus.from_messages([*messages, list("abcx")])
    expected = Counter()
    for message in corpus:
        kept = ["abc".index(symbol) for symbol in message if symbol != "x"]
        for (i, a), (j, b) in itertools.permutations(enumerate(kept), 2):
            if abs(i - j) <= 15:
                expected[a, b] += 1 / abs(i - j)
    rows, columns, counts = cooccurrences(corpus, np.array([True, True, True, False]))
    found = {(a, b): count for a, b, count in zip(rows, columns, counts, strict=True)}
    assert found == pytest.approx(expected)


def test_a_glove_pass_matches_the_update_rule():
    rng = np.random.default_rng(0)
    words, contexts = rng.integers(3, size=20), rng.integers(3, 6, size=20)
    counts, weights = rng.uniform(0.1, 30, 20), rng.normal(0, 4, (6, 5))
    expected, sums = weights.copy(), np.ones((6, 5))
    for a, b, count in zip(words, contexts, counts, strict=True):
        w, v = expected[a].copy(), expected[b].copy()
        g = min(1, (count / 10) ** 0.75) * (w[:4] @ v[:4] + w[4] + v[4] - np.log(count))
        for row, other in (a, v), (b, w):
            step = np.append(0.05 * np.clip(g * other[:4], -100, 100), g)
            expected[row] -= step / np.sqrt(sums[row])
            sums[row] += step**2
    glove_pass(words, contexts, counts, weights, np.ones((6, 5)))
    np.testing.assert_allclose(weights, expected)


@pytest.mark.parametrize("method", ["glove", "word2vec"])
def test_symbols_of_one_class_end_up_close_and_rare_ones_are_left_out(method):
    if method == "word2vec":
        pytest.importorskip("gensim")
    pairs = [*itertools.product("ab", "xy"), *itertools.product("cd", "vw")]
    corpus = Corpus.from_messages([*[pair * 3 for pair in pairs] * 200, "a rare"])
    settings = DioraSettings(embeddings=method)
    symbols, values = learn_vectors(corpus, settings, np.random.default_rng(0), silent)
    assert symbols == tuple("abcdvwxy")
    assert values.shape == (8, 16)
    again = learn_vectors(corpus, settings, np.random.default_rng(0), silent)
    assert np.array_equal(again.values, values)
    a, b, c = values[:3]
    assert np.linalg.norm(a - b) < np.linalg.norm(a - c)


def test_only_word2vec_needs_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    corpus, rng = Corpus.from_messages(["a b"] * 5), np.random.default_rng(0)
    assert learn_vectors(corpus, DioraSettings(), rng, silent).symbols == ("a", "b")
    with pytest.raises(EgiError, match="pip install gensim"):
        learn_vectors(corpus, DioraSettings(embeddings="word2vec"), rng, silent)
