import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.measures.independence import independent_bits, without_padding


def messages(symbols=6, count=300):
    rng = np.random.default_rng(0)
    return [rng.integers(symbols, size=size).tolist() for size in rng.integers(0, 7, count)]


@pytest.mark.parametrize("symbols", [2, 6, 400])
@pytest.mark.parametrize(
    "pad",
    [
        lambda m, row: m + ["_"] * (6 - len(m)),
        lambda m, row: ["_"] * (6 - len(m)) + m,
        lambda m, row: [*m, "."],
        lambda m, row: ["^", *m, "."] + ["_"] * (6 - len(m)),
        lambda m, row: m + ["_"] * (6 + row // 100 - len(m)),
    ],
)
def test_padding_goes_and_rows_stay(symbols, pad):
    plain = messages(symbols)
    padded = Corpus.from_messages([pad(message, row) for row, message in enumerate(plain)])
    assert without_padding(padded) == Corpus.from_messages(plain)


@pytest.mark.parametrize(
    "language",
    [
        messages(),
        messages(400),
        [[f"a{a}", f"b{b}"] for a in range(3) for b in range(2)],
        [["a"] * n + ["b"] * n for n in range(1, 9)],
        [["a"] * n for n in range(1, 9)],
        [["a"] * n + m for n in range(3) for m in messages(count=20)],
        [[], []],
    ],
    ids=["random", "rare symbols", "slots", "counting", "unary", "prefix", "silent"],
)
def test_what_is_not_padding_stays(language):
    corpus = Corpus.from_messages(language)
    assert without_padding(corpus) == corpus


def test_independent_bits_by_hand():
    corpus = Corpus.from_messages(["a", "b", "a b a", "b a b"])
    rules, lengths, symbols = (3 + 2 + 2) + 2, 4, 8
    assert independent_bits(corpus) == pytest.approx(rules + lengths + symbols)
