import math

import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.study.judging.predictors import simple_models


def test_each_model_reaches_the_entropy_that_it_can_see():
    rows = np.random.default_rng(0).integers(4, size=(5000, 6)) + np.arange(6) % 2 * 4
    rows[:, 2] = rows[:, 0]
    models = simple_models(Corpus.from_messages(rows[:4000]), Corpus.from_messages(rows[4000:]))
    assert models[:3] == pytest.approx((6 * 3, 6 * 2, 5 * 2), abs=0.05)
    assert models.ngram_model == "3-gram by position"


def test_lengths_are_paid_for():
    corpus = Corpus.from_messages(["a", "a a"] * 500)
    assert simple_models(corpus, corpus)[:3] == pytest.approx((1, 1, 1), abs=0.01)


def test_unseen_symbols_and_lengths_have_a_finite_cost():
    models = simple_models(Corpus.from_messages(["a b"]), Corpus.from_messages(["c c c c c"]))
    assert all(5 < bits < math.inf for bits in models[:3])
