"""A run from start to end: pre-train the CNN or borrow one, freeze it, and train the agents."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch

from egi_cli.core.devices import choose_device, choose_precision, single_threaded_torch
from egi_cli.core.errors import EgiError
from egi_cli.core.progress import Progress, silent
from egi_cli.formats.epochs import SavedEpochs
from egi_cli.formats.files import FileName
from egi_cli.formats.runs import RunFolder
from egi_cli.game.images import Scenes
from egi_cli.game.play import Game, Score
from egi_cli.game.seeds import Stream, stream
from egi_cli.game.settings import VISION_SETTINGS, GameSettings, Stopping
from egi_cli.game.training import Epoch, Trainer, best_epoch
from egi_cli.game.vision import FrozenVision, LearningVision, freeze

log = logging.getLogger(__name__)

# A run's checkpoints, in the order in which they appear.
PRETRAINING, VISION, GAME = "pretraining", "vision", "game"
_SMALL_AGENTS = 128  # LSTM units


@dataclass(frozen=True)
class Outcome:
    """How long a game trained, the epoch that it kept, and that epoch's score on the test set."""

    steps: int
    best: Epoch
    test: Score


def train_game(
    folder: FileName,
    settings: GameSettings,
    stopping: Stopping = Stopping(),  # noqa: B008 (it is immutable)
    *,
    cnn_from: FileName | None = None,
    save_messages: bool = False,
    device: str = "auto",
    precision: str = "auto",
    progress: Progress = silent,
) -> Outcome:
    """Train a game in `folder`, going on from its last epoch if it was started before.

    With `cnn_from`, the images, the frozen CNN and the settings of both are those of that run.
    With `save_messages`, the run keeps each epoch's validation messages from then on.
    """
    place = choose_device(device)
    dtype = choose_precision(precision, place)
    run = RunFolder(folder)
    lender = None if cnn_from is None else RunFolder(cnn_from)
    pretrainer = settings
    if lender is not None:
        pretrainer = read_settings(lender, "cnn")
        settings = replace(settings, **{key: getattr(pretrainer, key) for key in VISION_SETTINGS})
        if not lender.has(VISION):
            raise EgiError(f"{lender}: its CNN is not trained yet; let that run go on first")

    small = settings.hidden <= _SMALL_AGENTS and settings.pixels < GameSettings.pixels
    with run.claim(), single_threaded_torch() if small else nullcontext():
        _record_settings(run, settings, pretrainer)
        if not run.has(VISION):
            borrowed = lender and lender.read(VISION)
            run.write(VISION, borrowed or _pretrain(run, settings, place, dtype, progress))
        run.discard(PRETRAINING)

        vision = run.read(VISION)
        trainer = Trainer(frozen_game(settings, vision, dtype), place)
        epochs = SavedEpochs.of_run(run.path)
        saved = epochs if save_messages or epochs.exists() else None
        _train(trainer, run, GAME, stopping, progress, vision["history"], saved)
        test = trainer.game.score(settings.test_set)
    return Outcome(trainer.steps, best_epoch(trainer.history), test)


def read_settings(run: RunFolder, part: str) -> GameSettings:
    """The settings of a run's `game`, or of the game that trained its `cnn`."""
    try:
        return GameSettings(**run.read_settings()[part])
    except (KeyError, TypeError) as error:
        raise EgiError(f"{run}: its settings are damaged; undo any edits to them") from error


def frozen_game(settings: GameSettings, vision: dict[str, Any], dtype: torch.dtype) -> Game:
    """Untrained agents who see through a run's `vision` checkpoint."""
    return Game(settings, FrozenVision(vision), vision["attributes"].long().numpy(), dtype)


def _record_settings(run: RunFolder, settings: GameSettings, pretrainer: GameSettings) -> None:
    """Start a new run, or make sure that the one in the folder is the one asked for."""
    if not run.started:
        run.write_settings({"game": asdict(settings), "cnn": asdict(pretrainer)})
        return
    saved, wanted = asdict(read_settings(run, "game")), asdict(settings)
    differences = [
        f"{key.replace('_', ' ')} {value}, not {wanted[key]}"
        for key, value in saved.items()
        if value != wanted[key]
    ]
    if not differences and read_settings(run, "cnn") != pretrainer:
        differences = ["a CNN from another game"]
    if differences:
        raise EgiError(
            f"{run}: this holds a different run ({'; '.join(differences)}); "
            "repeat its settings to go on with it, or choose another folder"
        )


def _pretrain(
    run: RunFolder,
    settings: GameSettings,
    device: torch.device,
    dtype: torch.dtype,
    progress: Progress,
) -> dict[str, Any]:
    """Play with the CNN learning too, and return the `vision` checkpoint. The agents are lost."""
    scenes = Scenes.sample(settings.test_set.stop, stream(settings.seed, Stream.IMAGES))
    vision = LearningVision(settings, scenes)
    trainer = Trainer(Game(settings, vision, scenes.attributes, dtype), device)
    _train(trainer, run, PRETRAINING, Stopping(max_steps=settings.pretrain_steps), progress)
    return {
        **freeze(vision, settings, progress),
        "convolutions": vision.convolutions.state_dict(),
        "attributes": torch.from_numpy(scenes.attributes).byte(),
        "history": [asdict(epoch) for epoch in trainer.history],
    }


def _train(
    trainer: Trainer,
    run: RunFolder,
    checkpoint: str,
    stopping: Stopping,
    progress: Progress,
    earlier_log: Sequence[dict[str, Any]] = (),
    saved: SavedEpochs | None = None,
) -> None:
    """Train, saving after every epoch, and leave the game with the weights of its best one."""

    def write_log() -> None:
        run.write_metrics([*earlier_log, *map(asdict, trainer.history)])

    def save_messages(epoch: int, accuracy: float) -> None:
        if saved:
            corpus, meanings = game.language(validation)
            saved.write(epoch, corpus, meanings, accuracy)

    game, validation = trainer.game, trainer.game.settings.validation_set
    if saved and not saved.messages(0).exists():
        save_messages(0, game.score(validation).accuracy)  # the seed alone sets the first weights
    if run.has(checkpoint):
        trainer.restore(run.read(checkpoint))
        if saved and not saved.messages((last := trainer.history[-1]).epoch).exists():
            save_messages(last.epoch, last.validation_accuracy)
            if last.epoch > 1:
                log.info("%s: the epochs between 0 and %s were not saved", run, last.epoch)
        write_log()
        log.info("%s: found %s steps of the %s done", run, f"{trainer.steps:,}", checkpoint)
    for epoch in trainer.train(stopping, progress):
        save_messages(epoch.epoch, epoch.validation_accuracy)
        run.write(checkpoint, trainer.state())
        write_log()
        log.info("%s", epoch)
    game.load_state_dict(trainer.best_weights)
