from itertools import combinations, product

import numpy as np
import pytest
from nltk import edit_distance
from scipy.stats import spearmanr

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.measures.similarity import similarity

ROWS = np.array(list(product(range(6), repeat=3)))
MEANINGS = Meanings.from_columns(dict(zip("abc", ROWS.T, strict=True)))


def random_language(seed, count, longest=6):
    rng = np.random.default_rng(seed)
    return [rng.integers(4, size=size).tolist() for size in rng.integers(1, longest, count)]


def test_it_matches_the_slow_way():
    languages = [random_language(seed, 20, longest=45) for seed in (0, 1)]
    distances = (
        [edit_distance(a, b) / (len(a) + len(b)) for a, b in combinations(language, 2)]
        for language in languages
    )
    found = similarity(*map(Corpus.from_messages, languages))
    assert found == pytest.approx(spearmanr(*distances).statistic)


def test_names_of_symbols_and_order_of_rows_do_not_matter():
    language = random_language(0, len(ROWS))
    order = np.random.default_rng(0).permutation(len(ROWS))[:150]
    renamed = Corpus.from_messages([["dcab"[s] for s in language[row]] for row in order])
    theirs = Meanings.from_columns(dict(zip("cba", ROWS[order].T[::-1], strict=True)))
    assert similarity(Corpus.from_messages(language), renamed, MEANINGS, theirs) == pytest.approx(1)


def test_it_falls_as_a_language_drifts():
    rng = np.random.default_rng(0)
    noise, chance = rng.integers(6, size=ROWS.shape), rng.random(ROWS.shape)
    drifted = (Corpus.from_messages(np.where(chance < rate, noise, ROWS)) for rate in (0.1, 0.4, 1))
    near, far, unrelated = (similarity(each, Corpus.from_messages(ROWS)) for each in drifted)
    assert 1 > near > far > 0.1 > 0.03 > abs(unrelated)


def test_what_cannot_be_compared():
    corpus = Corpus.from_messages(ROWS)
    assert similarity(corpus, Corpus.from_messages(["a"] * len(ROWS))) is None
    with pytest.raises(EgiError, match="row by row"):
        similarity(corpus, corpus.take([0, 1]))
    with pytest.raises(EgiError, match="none of the same"):
        similarity(corpus, corpus, MEANINGS, Meanings.from_columns({"z": range(len(ROWS))}))
