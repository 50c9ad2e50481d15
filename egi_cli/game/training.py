"""The training loop, which serves both the game that trains the CNN and the game proper."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from egi_cli.core.errors import EgiError
from egi_cli.core.memory import keep_freed_memory
from egi_cli.core.progress import Progress
from egi_cli.game.play import Game
from egi_cli.game.rounds import Rounds, batches, deal
from egi_cli.game.seeds import Stream, stream
from egi_cli.game.settings import Stopping
from egi_cli.game.vision import LearningVision

_PROGRESS_FACTOR = 1.005  # an epoch makes progress if it beats the last that did by this factor


@dataclass(frozen=True)
class Epoch:
    """One line of the metrics log. A step limit can make the last epoch a partial one."""

    phase: str  # "pretraining" or "game"
    epoch: int
    step: int
    loss: float  # mean over the steps since the line before
    validation_accuracy: float
    validation_distinct: int
    precision: str
    seconds: float

    def __str__(self) -> str:
        return (
            f"{self.phase} epoch {self.epoch} (step {self.step:,}): loss {self.loss:.3f},"
            f" validation accuracy {self.validation_accuracy:.3f},"
            f" {self.validation_distinct:,} distinct messages"
        )


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The first epoch with the highest validation accuracy."""
    return max(history, key=lambda epoch: epoch.validation_accuracy)


def epochs_without_progress(accuracies: Sequence[float]) -> int:
    """Count the epochs since the last one that made progress."""
    bar, stale = 0.0, 0
    for accuracy in accuracies:
        if accuracy > bar:
            bar, stale = accuracy * _PROGRESS_FACTOR, 0
        else:
            stale += 1
    return stale


class Trainer:
    """Trains a game from fresh weights or a saved state, and remembers its best epoch."""

    def __init__(self, game: Game, device: torch.device) -> None:
        keep_freed_memory()
        settings = game.settings
        self.pretraining = isinstance(game.vision, LearningVision)
        seed = stream(settings.seed, Stream.WEIGHTS, self.pretraining).integers(2**63)
        generator = torch.Generator().manual_seed(int(seed))
        game.agents.initialise(generator)
        if isinstance(game.vision, LearningVision):
            game.vision.initialise(generator)
        self.game = game.to(device)
        self.optimizer = torch.optim.Adam(game.parameters(), settings.learning_rate, fused=True)
        self.steps_per_epoch = len(
            batches(np.asarray(settings.train_set), settings.batch_size, settings.distractors)
        )
        self.steps = 0
        self.history: list[Epoch] = []
        self.best_weights: dict[str, Any] = {}

    def train(self, stopping: Stopping, progress: Progress) -> Iterator[Epoch]:
        """Train until a limit is met, yielding after each epoch so that the caller can save."""
        while not self.should_stop(stopping):
            yield self._train_epoch(stopping, progress)

    def should_stop(self, stopping: Stopping) -> bool:
        """Say whether any limit has been met."""
        if stopping.max_steps is not None and self.steps >= stopping.max_steps:
            return True
        target = stopping.target_accuracy
        if target is not None and any(e.validation_accuracy >= target for e in self.history):
            return True
        whole = [e.validation_accuracy for e in self.history if e.step % self.steps_per_epoch == 0]
        return epochs_without_progress(whole) > stopping.patience

    def deal_epoch(self, epoch: int) -> list[Rounds]:
        """Return the batches of an epoch, counted from 0."""
        settings = self.game.settings
        rng = stream(settings.seed, Stream.EPOCH, self.pretraining, epoch)
        images = rng.permutation(settings.train_images)
        return deal(images, self.game.attributes, settings, settings.batch_size, rng)

    def step(self, rounds: Rounds) -> torch.Tensor:
        """Update the weights on one batch, and return its loss."""
        rng = stream(self.game.settings.seed, Stream.GUMBEL, self.pretraining, self.steps)
        loss = self.game.loss(rounds, rng)
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        self.steps += 1
        return loss.detach()

    def _train_epoch(self, stopping: Stopping, progress: Progress) -> Epoch:
        started = time.perf_counter()
        phase = "pretraining" if self.pretraining else "game"
        epoch, done = divmod(self.steps, self.steps_per_epoch)
        schedule = self.deal_epoch(epoch)
        if stopping.max_steps is not None:
            schedule = schedule[: stopping.max_steps - epoch * self.steps_per_epoch]
        self.game.train()
        losses = []
        for rounds in schedule[done:]:
            losses.append(self.step(rounds))
            progress(f"{phase.capitalize()}, epoch {epoch + 1}", done + len(losses), len(schedule))

        loss = float(torch.stack(losses).mean())
        if not math.isfinite(loss):
            raise EgiError("training diverged; start a new run with a lower learning rate")
        score = self.game.score(self.game.settings.validation_set)
        record = Epoch(
            phase=phase,
            epoch=epoch + 1,
            step=self.steps,
            loss=loss,
            validation_accuracy=score.accuracy,
            validation_distinct=score.distinct,
            precision=str(self.game.dtype).removeprefix("torch."),
            seconds=time.perf_counter() - started,
        )
        self.history.append(record)
        if best_epoch(self.history) is record:
            self.best_weights = copy.deepcopy(self.game.state_dict())
        return record

    def state(self) -> dict[str, Any]:
        """Return all that is needed to go on, as tensors and plain values."""
        return {
            "weights": self.game.state_dict(),
            "best_weights": self.best_weights,
            "optimizer": self.optimizer.state_dict(),
            "history": [asdict(epoch) for epoch in self.history],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from an earlier `state()`."""
        self.game.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.best_weights = state["best_weights"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self.steps = self.history[-1].step
