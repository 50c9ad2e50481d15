"""DIORA against a literal version: one message, one span and one pair at a time, in float64."""

import copy
import functools

import numpy as np
import pytest
import torch

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.progress import silent
from egi_cli.core.vectors import Vectors
from egi_cli.parsers.diora.decoding import parse_with
from egi_cli.parsers.diora.kernels.pool import tanh
from egi_cli.parsers.diora.parser import parse_diora
from egi_cli.parsers.diora.settings import DioraSettings
from egi_cli.parsers.diora.storage import load_diora, save_diora
from egi_cli.parsers.diora.training import backpropagate, fit, shuffled_batches, train_diora
from tests.game.devices import OneDevice

UNTRAINED = DioraSettings(epochs=0)
VECTORS = Vectors(tuple("abcd"), np.random.default_rng(0).normal(0, 0.1, (4, 16)).astype("f"))


def random_corpus(lengths, symbols="abcd", seed=0):
    rng = np.random.default_rng(seed)
    return Corpus.from_messages(rng.choice(list(symbols), length) for length in lengths)


@pytest.fixture
def model():
    return train_diora(random_corpus([9]), embed_from=VECTORS, settings=UNTRAINED, device="cpu")


def unit(vector):
    return vector / vector.norm().clamp(min=1e-8)


class Literal:
    def __init__(self, model, message):
        self.model, self.message = model, message
        self.inside, self.outside = functools.cache(self.inside), functools.cache(self.outside)

    def pool(self, weights, offset, pairs):
        hs, cs, scores = [], [], []
        for (h1, c1, s1, *_), (h2, c2, s2, *_) in pairs:
            u, i, o, f1, f2 = (weights.weight @ torch.cat([h1, h2]) + weights.bias).chunk(5)
            c = (f1 + offset).sigmoid() * c1 + (f2 + offset).sigmoid() * c2 + i.sigmoid() * u.tanh()
            hs.append(o.sigmoid() * c.tanh())
            cs.append(c)
            scores.append(h1 @ weights.bilinear @ h2 + s1 + s2)
        scores = torch.stack(scores)
        p = scores.softmax(0)
        return unit(p @ torch.stack(hs)), unit(p @ torch.stack(cs)), p @ scores, scores

    def inside(self, i, j):
        m = self.model
        if j - i > 1:
            pairs = [(self.inside(i, k), self.inside(k, j)) for k in range(i + 1, j)]
            return self.pool(m.inner, 1, pairs)
        gates = m.leaf_gates @ m.leaf_input @ m.embeddings[self.message[i]]
        u, admit, o = (gates + m.inner.bias[: len(gates)]).chunk(3)
        c = admit.sigmoid() * u.tanh()
        return unit(o.sigmoid() * c.tanh()), unit(c), 0

    def outside(self, i, j):
        n = len(self.message)
        if j - i == n:
            return unit(self.model.root[0]), unit(self.model.root[1]), 0
        pairs = [(self.inside(j, k), self.outside(i, k)) for k in range(j + 1, n + 1)]
        pairs += [(self.inside(k, i), self.outside(k, j)) for k in range(i)]
        return self.pool(self.model.outer, 0, pairs)

    def loss(self, negatives):
        def z(i, symbol):
            target = self.model.reconstruction @ self.model.embeddings[symbol]
            return target @ self.outside(i, i + 1)[0]

        positions = list(enumerate(self.message))
        margins = [(1 - z(i, x) + z(i, y)).relu() for i, x in positions for y in negatives]
        return sum(margins) / 4 / len(positions)

    def spans(self, i, j):
        if j - i == 1:
            return []
        k = i + 1 + int(self.inside(i, j)[3].argmax())
        return [(i, j), *self.spans(i, k), *self.spans(k, j)]


def spans_of(trees):
    spans = list(zip(trees.starts.tolist(), trees.ends.tolist(), strict=True))
    return [spans[start:end] for start, end in zip(trees.offsets, trees.offsets[1:], strict=False)]


@pytest.mark.parametrize("route", ["kernel", "kernel in shards", "torch"])
@pytest.mark.parametrize("length", [3, 7])
def test_loss_and_gradients(model, route, length, monkeypatch):
    rng = np.random.default_rng(length)
    tokens = rng.integers(-1, 3, (5, length), dtype=np.int32)
    negatives = np.array([3, 0, -1], dtype=np.int32)
    exact = copy.deepcopy(model).double()
    expected = sum(Literal(exact, message).loss(negatives) for message in tokens) / len(tokens)
    expected.backward()

    if route == "kernel in shards":
        monkeypatch.setattr("egi_cli.parsers.diora.batches._CPU_CELLS", 20)
    if route == "torch":
        model.double()
    assert backpropagate(model, tokens, negatives) == pytest.approx(expected.item(), rel=1e-5)
    for found, wanted in zip(model.parameters(), exact.parameters(), strict=True):
        assert (found.grad - wanted.grad).norm() < 1e-4 * wanted.grad.norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["kernel", "torch"])
def test_trees_come_in_input_order(model, dtype, monkeypatch):
    monkeypatch.setattr("egi_cli.parsers.diora.batches._CPU_CELLS", 60)
    corpus = random_corpus([6, 1, 2, 3, 9, 1, 2, 6, 3, 6, 4] * 3, "abcde")
    exact = copy.deepcopy(model).double()
    messages = np.split(corpus.tokens_in(model.symbols), corpus.offsets[1:-1])
    expected = [Literal(exact, m).spans(0, len(m)) or [(0, 1)] for m in messages]
    trees = parse_with(model.to(dtype), corpus)
    assert trees.corpus == corpus
    assert spans_of(trees) == expected


def test_updates_are_adams_on_the_clipped_gradient(model):
    corpus = Corpus.from_messages(["a b c a", "c c b a"])  # three symbols: all are negatives
    exact = copy.deepcopy(model).double()
    optimizer, expected = torch.optim.Adam(exact.parameters(), 0.004), []
    for _ in range(3):
        optimizer.zero_grad()
        loss = sum(Literal(exact, m).loss([0, 1, 2]) for m in corpus.tokens.reshape(2, 4)) / 2
        loss.backward()
        torch.nn.utils.clip_grad_norm_(exact.parameters(), 5)
        optimizer.step()
        expected.append(loss.item())
    losses = fit(model, corpus, DioraSettings(epochs=3), np.random.default_rng(0), silent)
    assert list(losses) == pytest.approx(expected, rel=1e-3)


def test_the_loss_falls():
    corpus = Corpus.from_messages(f"{a} x{a} {b} y{b}" for a in range(8) for b in range(10, 18))
    model = train_diora(corpus, settings=UNTRAINED)
    losses = list(fit(model, corpus, DioraSettings(epochs=60), np.random.default_rng(0), silent))
    assert np.mean(losses[-10:]) < np.mean(losses[:3]) / 2


def test_the_rational_tanh_is_exact_to_rounding():
    xs = np.float32([-1e30, *np.linspace(-12, 12, 4001), 1e-20])
    np.testing.assert_allclose([tanh(x) for x in xs], np.tanh(xs.astype(float)), rtol=1e-6)


def test_a_length_without_a_full_batch_still_trains():
    groups = [np.arange(30).reshape(10, 3), np.arange(8).reshape(2, 4)]
    batches = shuffled_batches(groups, 4, np.random.default_rng(0))
    assert sorted(batch.shape for batch in batches) == [(2, 4), (4, 3), (4, 3)]
    assert len({tuple(message) for batch in batches for message in batch}) == 10


@pytest.mark.parametrize("messages", [["a"], ["a b", "c"], ["a a a"], ["a b a", "b"]], ids=str)
def test_tiny_corpora(messages):
    corpus = Corpus.from_messages(messages)
    assert np.diff(parse_diora(corpus).offsets).tolist() == [max(1, n - 1) for n in corpus.lengths]


def test_the_length_limit(model):
    assert len(parse_with(model, random_corpus([128])).starts) == 127
    for parse in parse_diora, functools.partial(parse_with, model):
        with pytest.raises(EgiError, match=r"message 2: .* limit of 128"):
            parse(random_corpus([3, 129]))


def test_the_seed_alone_decides_the_weights(monkeypatch):
    corpus = random_corpus([9] * 128)

    def train(seed, threads):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        trained = train_diora(corpus, settings=DioraSettings(epochs=2), seed=seed, device="cpu")
        return torch.nn.utils.parameters_to_vector(trained.parameters())

    assert torch.equal(train(0, "1"), train(0, "3"))
    assert not torch.equal(train(0, "1"), train(1, "1"))


def test_a_saved_model_parses_alike_and_remarks_on_unseen_symbols(model, tmp_path, caplog):
    save_diora(model, tmp_path / "model.pt")
    loaded, corpus = load_diora(tmp_path / "model.pt"), random_corpus([6] * 20, "bcz")
    assert spans_of(parse_with(loaded, corpus)) == spans_of(parse_with(model, corpus))
    assert "1 of 3 symbols, such as 'z'" in caplog.text
    with pytest.raises(EgiError, match="knows no symbol"):
        parse_with(loaded, random_corpus([4], "xyz"))
    with pytest.raises(EgiError, match=r"no symbol .* has an embedding"):
        parse_diora(random_corpus([4], "xyz"), embed_from=VECTORS)


def test_no_tensor_stays_on_the_cpu(model):
    tokens = np.array([[0, 1, 2, 1], [3, 3, -1, 0]], dtype=np.int32)
    model.to("meta")
    with OneDevice():
        model.loss(tokens, tokens[0, :3]).backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())
