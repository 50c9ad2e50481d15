"""The fast game against the textbook one: `LSTMCell`, embedded symbols, a round at a time."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from egi_cli.core.progress import silent
from egi_cli.game.images import Scenes
from egi_cli.game.play import Game
from egi_cli.game.rounds import deal
from egi_cli.game.vision import FrozenVision, LearningVision, freeze
from tests.game.devices import OneDevice


def make_game(settings, dtype=torch.float32, frozen=True):
    scenes = Scenes.sample(settings.test_set.stop, np.random.default_rng(0))
    vision, generator = LearningVision(settings, scenes), torch.Generator().manual_seed(0)
    vision.initialise(generator)
    if frozen:
        vision = FrozenVision(freeze(vision, settings, silent))
    game = Game(settings, vision, scenes.attributes, dtype)
    for parameter in game.agents.parameters():
        torch.nn.init.normal_(parameter, std=0.5, generator=generator)
    return game


def first_rounds(game, count=16):
    rng = np.random.default_rng(0)
    return deal(np.asarray(game.settings.test_set), game.attributes, game.settings, count, rng)[0]


def lstm_step(lstm, symbol, state):
    weights = lstm.input_weight, lstm.hidden_weight, lstm.bias, torch.zeros_like(lstm.bias)
    return torch.lstm_cell((symbol @ lstm.embedding)[None], state, *weights)


def slow_message(sender, features, noise):
    symbols = torch.eye(len(sender.output_bias))
    h = (sender.image_weight @ features + sender.image_bias)[None]
    state, message = (h, torch.zeros_like(h)), [symbols[-1]]
    for gumbel in noise:
        if len(message) > 1 and message[-1].argmax() == len(symbols) - 1:
            message.append(symbols[-1])
            continue
        state = lstm_step(sender.lstm, message[-1], state)
        soft = ((sender.output_weight @ state[0][0] + sender.output_bias + gumbel) / 1.2).softmax(0)
        message.append(symbols[soft.argmax()] - soft.detach() + soft)
    return message


def slow_leads(game, rounds, noise):
    receiver = game.agents.receiver
    seen = game.vision(rounds.targets, torch.float32)
    shown = seen if rounds.shown is None else game.vision(rounds.shown, torch.float32)
    messages, leads = [], []
    for n, distractors in enumerate(rounds.distractors):
        message = slow_message(game.agents.sender, seen[n], noise[:, n])
        state = (torch.zeros(1, game.settings.hidden),) * 2
        for symbol in message:
            state = lstm_step(receiver.lstm, symbol, state)
        query = receiver.query_weight @ state[0][0] + receiver.query_bias
        leads.append(query @ shown[n] - shown[distractors] @ query)
        messages.append([int(symbol.argmax()) for symbol in message[1:]])
    return messages, torch.stack(leads)


@pytest.mark.parametrize("onednn", [True, False])
@pytest.mark.parametrize(
    "change", [{}, {"length": 1}, {"ignore_position": True}, {"frozen": False}], ids=str
)
def test_loss_and_gradients(tiny, change, onednn, monkeypatch):
    if not onednn:  # the route of bfloat16 and of a GPU
        monkeypatch.setattr("egi_cli.game.linear._prefers_onednn", lambda weight: False)
    change = dict(change)
    frozen = change.pop("frozen", True)
    game = make_game(replace(tiny, **change), frozen=frozen)
    rounds, parameters = first_rounds(game), list(game.parameters())
    noise = np.random.default_rng(3).gumbel(size=(game.settings.length, 16, 6))
    messages, leads = slow_leads(game, rounds, torch.tensor(noise, dtype=torch.float32))
    assert 0 < sum(5 in message for message in messages) < 16  # some stop early
    expected, loss = (1 - leads).relu().sum() / 16, game.loss(rounds, np.random.default_rng(3))
    torch.testing.assert_close(loss, expected)
    gradients = (torch.autograd.grad(value, parameters) for value in (loss, expected))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=2e-5)


def test_greedy_messages_and_scores(tiny):
    game = make_game(replace(tiny, test_images=60))
    with torch.no_grad():
        game.agents.sender.output_bias.zero_()
        game.agents.sender.output_weight[-1] *= 2
        messages, leads = slow_leads(game, first_rounds(game, 60), torch.zeros(4, 60, 6))
    assert np.concatenate(list(game.describe(game.settings.test_set))).tolist() == messages
    score = game.score(game.settings.test_set)
    assert score.accuracy == sum(min(lead) > 0 for lead in leads.tolist()) / 60
    assert score.empty == sum(message[0] == 5 for message in messages)
    assert score.short == sum(5 in message for message in messages) - score.empty
    assert score.distinct == len({tuple(message) for message in messages if message[0] != 5}) > 1


def test_a_tie_is_lost(tiny):
    game = make_game(tiny)
    for parameter in game.agents.receiver.parameters():
        parameter.detach().zero_()
    assert game.score(tiny.test_set).accuracy == 0


def test_bfloat16_gradients_point_the_same_way(tiny):
    games = [make_game(tiny), make_game(tiny, torch.bfloat16)]
    for game in games:
        game.loss(first_rounds(game), np.random.default_rng(3)).backward()
    for exact, rough in zip(*(game.parameters() for game in games), strict=True):
        assert functional.cosine_similarity(exact.grad.ravel(), rough.grad.ravel(), dim=0) > 0.95


@pytest.mark.parametrize("pixels", [30, 128])
def test_frozen_features_are_the_cnns_standardised(tiny, pixels):
    settings = replace(tiny, pixels=pixels, test_images=10)
    cnn = make_game(settings, frozen=False).vision
    frozen, images = FrozenVision(freeze(cnn, settings, silent)), np.arange(100)
    canvas = torch.tensor(cnn.scenes.draw(images)).permute(0, 3, 1, 2) / 255
    codes = cnn.convolutions(functional.interpolate(canvas, pixels, mode="bilinear")).flatten(1)
    raw = functional.linear(codes, cnn.weight, cnn.bias).relu()
    deviation, mean = torch.std_mean(raw[:70], dim=0, correction=0)
    expected = (raw - mean) / (2 * torch.where(deviation == 0, 1, deviation))
    torch.testing.assert_close(frozen(images, torch.float32), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("frozen", [True, False])
def test_no_tensor_stays_on_the_cpu(tiny, frozen):
    game = make_game(replace(tiny, ignore_position=True), frozen=frozen).to("meta")
    with OneDevice():
        game.loss(first_rounds(game), np.random.default_rng(0)).backward()
    assert all(parameter.grad.is_meta for parameter in game.parameters())
