import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given

from benchmarks.cases.inputs import boundary_f1, spelt_language
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats.inventory import read_inventory, write_inventory
from egi_cli.formats.messages import read_messages, write_messages
from egi_cli.languages.segmentation import METHODS, segment, unsegment
from egi_cli.languages.segmentation.decoding import _code, recut
from egi_cli.languages.segmentation.moves import join_words
from egi_cli.languages.segmentation.stream import Stream
from tests.formats.samples import corpora


def random_stream(seed, size=120):
    rng = np.random.default_rng(seed)
    text = np.concatenate(
        [[0], *([*rng.integers(1, 4, rng.integers(1, 8)), 0] for _ in range(size))]
    )
    edges = (text == 0) | np.roll(text == 0, 1)
    return Stream.of_letters(text, 3).cut(edges | (rng.random(len(text)) < 0.6))


@pytest.mark.parametrize("seed", range(3))
def test_the_description_length_is_that_of_coding_word_by_word(seed):
    stream = random_stream(seed)
    pairs, contexts, escapes, bits = Counter(), Counter(), Counter(), 0
    for before, word in pairwise(stream.tokens.tolist()):
        if word == 0:
            continue
        weight = stream.escape_weight
        bits -= math.log2((pairs[before, word] or weight) / (contexts[before] + weight))
        if not pairs[before, word]:
            bits -= math.log2((escapes[word] or 1) / (escapes.total() + 1))
            bits += 0 if escapes[word] else (len(stream.words[word]) + 1) * math.log2(3 + 1)
            escapes[word] += 1
        pairs[before, word] += 1
        contexts[before] += 1
    assert stream.bits == pytest.approx(bits)


@pytest.mark.parametrize("seed", range(3))
def test_decoding_finds_the_cheapest_of_all_cuts(seed):
    model, stream = random_stream(seed), random_stream(seed + 10, size=30)
    table = np.column_stack(model.pairs[:3])
    code = _code(model.words, table, 3)
    known = dict(zip(code.pairs.tolist(), code.pair_bits, strict=True))

    def cost(words):
        numbers = pairwise([0, *map(model.words.index, words)])
        size = len(model.words)
        return sum(known.get(a * size + b, code.leaving[a] + code.entering[b]) for a, b in numbers)

    def cuts(text):
        heads = [word for word in model.words if text.startswith(word)]
        return (
            [[head, *rest] for head in heads for rest in cuts(text[len(head) :])] if text else [[]]
        )

    found = recut(stream, model.words, table)
    assert found.text == stream.text
    edges = np.flatnonzero(found.tokens == 0)
    for start, end in pairwise(edges):
        words = [found.words[token] for token in found.tokens[start + 1 : end]]
        assert cost(words) == pytest.approx(min(map(cost, cuts("".join(words)))))


def test_a_run_is_joined_from_the_left():
    stream = Stream.of_letters(np.array([0, 1, 1, 1, 1, 1, 0, 1, 1, 0]), 1)
    joined = join_words(stream, [int(stream.pairs.at[1])])
    assert joined.lengths[joined.tokens].tolist() == [1, 2, 2, 1, 1, 2, 1]


@pytest.mark.parametrize(("vocabulary", "length"), [(13, 3), (13, 5), (27, 5), (27, 10)])
@pytest.mark.parametrize("letters", [12, 26])
def test_the_words_of_a_spelt_language_are_found(vocabulary, length, letters):
    truth = spelt_language(vocabulary, length, letters, seed=20)
    result = segment(unsegment(truth))
    assert boundary_f1(result.corpus, truth) >= 0.9
    assert 0 < result.inventory_bits < result.bits < result.unsegmented_bits


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_cuts_unseen_messages_alike(tmp_path, method):
    truth = spelt_language(27, 5, 26, seed=1)
    seen, unseen = truth.take(np.arange(1500)), truth.take(np.arange(1500, 2000))
    learnt = segment(unsegment(seen), method=method)
    write_inventory(learnt.inventory, tmp_path / "model")
    inventory = read_inventory(tmp_path / "model")
    assert segment(unsegment(seen), inventory=inventory).corpus == learnt.corpus
    assert boundary_f1(segment(unsegment(unseen), inventory=inventory).corpus, unseen) > 0.75
    assert list(segment(Corpus.from_messages(["? !"]), inventory=inventory).corpus) == [("?", "!")]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(2, 10, 500), (6, 3, 2000), (6, 5, 2000), (200, 8, 1000)])
def test_a_random_language_is_left_alone(method, shape):
    symbols, length, size = shape
    corpus = Corpus.from_messages(np.random.default_rng(0).integers(symbols, size=(size, length)))
    assert len(segment(corpus, method=method).corpus.tokens) >= 0.99 * len(corpus.tokens)


@given(words=corpora)
def test_hostile_symbols_survive_files_and_undoing(tmp_path, words):
    rng = np.random.default_rng(0)
    picks = rng.integers(len(words), size=(40, 3)).tolist()
    corpus = Corpus.from_messages([s for row in rows for s in words[row]] for rows in picks)
    result = segment(corpus)
    write_messages(result.corpus, tmp_path / "words")
    write_inventory(result.inventory, tmp_path / "model")
    assert unsegment(read_messages(tmp_path / "words")) == corpus
    assert read_inventory(tmp_path / "model") == result.inventory


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 7\n", "not an inventory"),
        ("# egi inventory, format 2\n", "newer egi"),
        ("# egi inventory, format 1\n2 _ a\nx\n", ":3: 'x' is not"),
        ("# egi inventory, format 1\n2 _ a\n", "cut short"),
    ],
)
def test_unusable_models(tmp_path, text, cause):
    (tmp_path / "model").write_text(text)
    with pytest.raises(EgiError, match=cause):
        read_inventory(tmp_path / "model")


def test_the_command_in_a_pipe(sh, refusal, tmp_path):
    write_messages(unsegment(spelt_language(13, 5, 26, seed=0)), tmp_path / "m.txt")
    done = sh("egi segment m.txt --model-out model | tee words | egi parse-ccl | egi label-bmm")
    assert "13 words" in done.stderr
    assert done.stdout.count("_") >= 13
    sh("egi segment m.txt --model model | cmp - words && egi segment --undo words | cmp - m.txt")
    assert "--undo" in refusal("egi segment m.txt --undo --model model", status=2)
