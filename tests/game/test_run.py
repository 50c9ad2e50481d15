import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from egi_cli.core.corpus import EMPTY
from egi_cli.core.errors import EgiError
from egi_cli.formats.epochs import SavedEpochs
from egi_cli.formats.meanings import read_meanings
from egi_cli.formats.messages import read_messages
from egi_cli.formats.runs import RunFolder
from egi_cli.game.extraction import extract
from egi_cli.game.images import ATTRIBUTES, Scenes
from egi_cli.game.run import frozen_game, train_game
from egi_cli.game.seeds import Stream, stream
from egi_cli.game.settings import Stopping
from egi_cli.game.training import epochs_without_progress

STOP = Stopping(max_steps=15)


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    return folder, train_game(folder, tiny, STOP)


def weights(folder, which="weights"):
    return RunFolder(folder).read("game")[which]


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def metrics(folder):
    rows = csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    return [{**row, "seconds": None} for row in rows]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_progress_is_measured_from_the_last_epoch_that_made_some():
    assert epochs_without_progress([0.9, 0.902, 0.904]) == 2
    assert epochs_without_progress([0.9, 0.902, 0.904, 0.905]) == 0


def test_the_log_has_both_phases_and_the_best_epoch_is_kept(finished):
    folder, outcome = finished
    rows = metrics(folder)
    assert [(row["phase"][0], row["step"]) for row in rows] == [
        ("p", "5"), ("p", "7"), ("g", "5"), ("g", "10"), ("g", "15"),
    ]  # fmt: skip
    best = max(float(row["validation_accuracy"]) for row in rows[2:])
    assert outcome.best.validation_accuracy == best
    assert sorted(contents(folder)) == ["game.pt", "metrics.csv", "settings.json", "vision.pt"]


def test_best_weights_are_those_of_the_best_epoch(tiny, finished, tmp_path):
    folder, outcome = finished
    train_game(tmp_path, tiny, Stopping(max_steps=outcome.best.step), cnn_from=folder)
    assert_same(weights(folder, "best_weights"), weights(tmp_path))


def test_a_run_stopped_anywhere_resumes_to_the_same_weights(tiny, finished, tmp_path):
    moments = ["Pretraining, epoch 1", "Pretraining, epoch 2", "Encoding images", "Game, epoch 1"]
    for moment in [*moments, "Game, epoch 3"]:

        def interrupt(activity, done, total, moment=moment):
            if activity == moment:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            train_game(tmp_path, tiny, STOP, progress=interrupt)
        (tmp_path / ".game.pt.0a1b2c3d.part").write_text("half a checkpoint")
    assert train_game(tmp_path, tiny, STOP).test == finished[1].test
    assert_same(weights(tmp_path), weights(finished[0]))
    assert metrics(tmp_path) == metrics(finished[0])
    assert not list(tmp_path.glob("*.part"))


def test_a_wider_limit_goes_on_from_the_middle_of_an_epoch(tiny, finished, tmp_path):
    assert train_game(tmp_path, tiny, Stopping(max_steps=7)).steps == 7
    train_game(tmp_path, tiny, STOP)
    assert_same(weights(tmp_path), weights(finished[0]))


def test_saved_messages_are_each_epochs_and_change_no_weight(tiny, finished, tmp_path):
    whole, broken, late = (tmp_path / name for name in ("whole", "broken", "late"))
    train_game(whole, tiny, STOP, save_messages=True)
    assert_same(weights(whole), weights(finished[0]))
    saved = SavedEpochs.of_run(whole)
    logged = [float(row["validation_accuracy"]) for row in metrics(whole)[2:]]
    assert list(saved.accuracies().items())[1:] == list(enumerate(logged, 1))
    game = frozen_game(
        tiny, RunFolder(whole).read("vision"), getattr(torch, finished[1].best.precision)
    )
    game.load_state_dict(weights(whole))
    corpus, meanings = game.language(tiny.validation_set)
    assert read_messages(saved.messages(3)) == corpus
    assert len(read_meanings(saved.meanings)) == len(meanings) == tiny.validation_images

    train_game(broken, tiny, Stopping(max_steps=7), save_messages=True)
    train_game(broken, tiny, STOP)
    assert contents(broken / "validation") == contents(saved.folder)
    train_game(shutil.copytree(finished[0], late), tiny, STOP, save_messages=True)
    for name in ("epoch_0.txt", "epoch_3.txt"):
        assert contents(late / "validation")[name] == contents(saved.folder)[name]


def test_patience_and_target_stop_training(tiny, finished, tmp_path):
    still = replace(tiny, learning_rate=1e-30)
    assert train_game(tmp_path / "a", still, Stopping(patience=2), cnn_from=finished[0]).steps == 20
    target = Stopping(target_accuracy=finished[1].best.validation_accuracy)
    assert train_game(tmp_path / "b", tiny, target).steps == finished[1].best.step


def test_a_borrowed_cnn_brings_its_images(tiny, finished, tmp_path):
    other = replace(tiny, vocabulary=9, seed=1, pixels=128, test_images=50)
    train_game(tmp_path, other, STOP, cnn_from=finished[0])
    assert_same(*(RunFolder(run).read("vision")["codes"] for run in (tmp_path, finished[0])))
    assert json.loads((tmp_path / "settings.json").read_text())["game"]["test_images"] == 300
    with pytest.raises(EgiError, match="a CNN from another game"):
        train_game(tmp_path, replace(tiny, vocabulary=9, seed=1), STOP)
    assert train_game(tmp_path, other, Stopping(max_steps=16), cnn_from=tmp_path).steps == 16


def test_nothing_is_overwritten(tiny, finished, tmp_path):
    folder, before = finished[0], contents(finished[0])
    with pytest.raises(EgiError, match="seed 0, not 1"):
        train_game(folder, replace(tiny, seed=1), STOP)
    with RunFolder(folder).claim(), pytest.raises(EgiError, match="another process"):
        train_game(folder, tiny, STOP)
    assert train_game(folder, tiny, STOP) == finished[1]
    assert contents(folder) == before

    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(EgiError, match="holds other files"):
        train_game(tmp_path, tiny, STOP)
    assert [path.name for path in tmp_path.iterdir()] == ["metrics.csv"]


def test_extracted_messages_line_up_with_their_images(tiny, finished, tmp_path):
    run = RunFolder(shutil.copytree(finished[0], tmp_path / "run"))
    state = run.read("game")
    # With random weights, some messages are short or empty.
    sender = state["best_weights"]
    generator = torch.Generator().manual_seed(0)
    for name, weight in sender.items():
        weight.normal_(std=0 if name.endswith("bias") else 1, generator=generator)
    run.write("game", state)
    test = train_game(run.path, tiny, STOP).test
    assert test.empty > 0
    assert test.short > 0

    everything, all_meanings = extract(run.path)
    assert (len(all_meanings), list(everything).count((EMPTY,))) == (300, test.empty)
    corpus, meanings = extract(run.path, drop_empty=True)
    assert len(corpus) == len(meanings) == 300 - test.empty
    assert (corpus.lengths < 4).sum() == test.short
    assert set(corpus.symbols) <= set("01234")
    assert meanings.attributes == tuple(ATTRIBUTES)
    scenes = Scenes.sample(390, stream(0, Stream.IMAGES))
    game = frozen_game(tiny, run.read("vision"), getattr(torch, finished[1].best.precision))
    game.load_state_dict(sender)
    spoken = np.concatenate(list(game.describe(tiny.test_set)))[:, 0] != 5
    assert np.array_equal(meanings.codes, scenes.attributes[90:][spoken])

    distinct, their_meanings = extract(run.path, distinct=True, drop_empty=True)
    assert distinct == corpus.distinct()
    assert len(distinct) == test.distinct
    assert np.array_equal(their_meanings.codes, meanings.codes[corpus.distinct_rows()[0]])
