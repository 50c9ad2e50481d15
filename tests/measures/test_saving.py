import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.measures.saving import grammar_saving


@pytest.mark.parametrize(
    ("count", "symbols", "length"), [(14, 200, 3), (25, 10, 4), (200, 3, 9), (300, 25, 6)]
)
@pytest.mark.parametrize("kind", ["plain", "padded", "marked", "repeated"])
def test_random_languages_save_nothing(count, symbols, length, kind):
    rng = np.random.default_rng(count)
    zipf = 1 / np.arange(1, symbols + 1)
    messages = rng.choice(symbols, (count, length), p=zipf / zipf.sum()) + 2
    ends = rng.integers(2, length + 1, (count, 1))
    if kind == "padded":
        messages[np.arange(length) >= ends] = 0
    elif kind == "marked":
        messages = np.column_stack([messages, messages[:, 0]])
        messages[np.arange(length + 1) == ends] = 1
        messages[np.arange(length + 1) > ends] = 0
    elif kind == "repeated":
        messages = np.tile(messages, (20, 1))
    assert 0 <= grammar_saving(Corpus.from_messages(messages)) < 0.02


def test_words_save_about_what_they_should_whatever_their_order_and_spelling():
    rng = np.random.default_rng(0)
    messages = np.arange(48).reshape(4, 6, 2)[range(4), rng.integers(6, size=(400, 4))]
    messages = messages.reshape(400, 8)
    saving = grammar_saving(Corpus.from_messages(messages))
    at_best = 1 - 4 * np.log2(6) / (8 * np.log2(48))
    assert at_best - 0.1 < saving < at_best
    assert grammar_saving(Corpus.from_messages(messages[::-1])) == saving
    respelt = Corpus.from_messages(rng.permutation(48)[messages])
    assert grammar_saving(respelt) == pytest.approx(saving, abs=0.01)


def test_too_few_messages_and_too_long_ones():
    assert grammar_saving(Corpus.from_messages(["a b", "b a", ""])) is None
    long = np.random.default_rng(0).integers(5, size=(12, 2000))
    assert grammar_saving(Corpus.from_messages(long)) < 0.02
