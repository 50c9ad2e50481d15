"""Playing the game: the loss of a batch of rounds, and greedy play over a set of images."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from egi_cli.core.arrays import offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress, silent
from egi_cli.game.agents import Agents
from egi_cli.game.images import ATTRIBUTES
from egi_cli.game.linear import linear
from egi_cli.game.rounds import Rounds, batches, deal
from egi_cli.game.seeds import Stream, stream
from egi_cli.game.settings import GameSettings
from egi_cli.game.vision import FrozenVision, LearningVision

_GREEDY_BATCH = 256


@dataclass(frozen=True)
class Score:
    """How greedy agents did on a set of images."""

    accuracy: float
    distinct: int  # messages, not counting the empty one
    short: int  # messages of 1 to L - 1 symbols
    empty: int


class Game(nn.Module):
    """Two agents, what they see through, and the images' attributes (images, 5)."""

    def __init__(
        self,
        settings: GameSettings,
        vision: LearningVision | FrozenVision,
        attributes: NDArray[np.int64],
        dtype: torch.dtype,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.agents = Agents(settings)
        self.vision = vision
        self.attributes = attributes
        self.dtype = dtype

    def forward(self, rounds: Rounds, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the messages, and the target's lead over each distractor (batch, distractors)."""
        features = self.vision(rounds.targets, self.dtype)
        messages = self.agents.sender(features, self.dtype, noise)
        if rounds.shown is not None:
            features = self.vision(rounds.shown, self.dtype)
        scores = linear(self.agents.receiver(messages, self.dtype), features)
        distractors = torch.from_numpy(rounds.distractors).to(scores.device)
        return messages, scores.diagonal()[:, None] - scores.gather(1, distractors)

    def loss(self, rounds: Rounds, rng: np.random.Generator) -> Tensor:
        """Play with sampled messages, and return the mean hinge loss of a round."""
        shape = self.settings.length, len(rounds.targets), self.settings.vocabulary + 1
        noise = torch.from_numpy(rng.gumbel(size=shape).astype(np.float32))
        leads: Tensor = self(rounds, noise.to(self.vision.weight.device))[1]
        return (1 - leads).relu().sum(dim=1).mean()

    @torch.no_grad()
    def score(self, images: range) -> Score:
        """Play one greedy round per image, against the same distractors every time."""
        self.eval()
        settings = self.settings
        rng = stream(settings.seed, Stream.EVALUATION)
        won, messages = 0, []
        for rounds in deal(np.asarray(images), self.attributes, settings, _GREEDY_BATCH, rng):
            one_hot, leads = self(rounds)
            won += int((leads > 0).all(dim=1).sum())  # a tie is lost
            messages.append(_symbols(one_hot))
        symbols = np.concatenate(messages)
        lengths = (symbols != settings.vocabulary).sum(axis=1)
        return Score(
            accuracy=won / len(images),
            distinct=len(np.unique(symbols[lengths > 0], axis=0)),
            short=int(((lengths > 0) & (lengths < settings.length)).sum()),
            empty=int((lengths == 0).sum()),
        )

    @torch.no_grad()
    def describe(self, images: range) -> Iterator[NDArray[np.int64]]:
        """Yield the sender's greedy messages in batches (images, L), padded with symbol V."""
        self.eval()
        for batch in batches(np.asarray(images), _GREEDY_BATCH, self.settings.distractors):
            yield _symbols(self.agents.sender(self.vision(batch, self.dtype), self.dtype))

    def language(self, images: range, progress: Progress = silent) -> tuple[Corpus, Meanings]:
        """Return the sender's greedy message for each image, and what the image shows."""
        described = []
        for batch in self.describe(images):
            described.append(batch)
            progress("Describing images", sum(map(len, described)), len(images))
        padded = np.concatenate(described)
        spoken = padded != self.settings.vocabulary
        symbols = list(map(str, range(self.settings.vocabulary)))
        corpus = Corpus.from_arrays(symbols, padded[spoken], offsets_of(spoken.sum(axis=1)))
        codes = self.attributes[images.start : images.stop].astype(np.int32)
        return corpus.fill_empty(), Meanings(tuple(ATTRIBUTES), tuple(ATTRIBUTES.values()), codes)


def _symbols(one_hot: Tensor) -> NDArray[np.int64]:
    return one_hot.argmax(dim=2).T.cpu().numpy()
