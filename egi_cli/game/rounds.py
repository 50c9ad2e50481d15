"""Who is shown what in each round of the game.

A target's distractors are the targets that follow it in its batch. Batches are in random order, so
these are uniform draws, and the CNN has to look at each image only once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.game.images import kinds
from egi_cli.game.settings import GameSettings


class Rounds(NamedTuple):
    """One batch of rounds."""

    targets: NDArray[np.int64]  # (batch,): the images that the sender sees
    shown: NDArray[np.int64] | None  # the receiver's versions of them, if they differ
    distractors: NDArray[np.int64]  # (batch, distractors): positions in this batch


def batches(images: NDArray[np.int64], size: int, distractors: int) -> list[NDArray[np.int64]]:
    """Cut images into batches; a remainder too small to fill a round joins the last one."""
    return np.split(images, range(size, len(images) - distractors, size))


def deal(
    images: NDArray[np.int64],
    attributes: NDArray[np.int64],
    settings: GameSettings,
    size: int,
    rng: np.random.Generator,
) -> list[Rounds]:
    """Make each of `images` the target of one round, in the order given."""
    count = settings.distractors
    if not settings.ignore_position:
        return [
            Rounds(batch, None, _next_unlike(batch, count))
            for batch in batches(images, size, count)
        ]
    kind = kinds(attributes[images])
    shown = images[_another_alike(kind, rng)]
    return [
        Rounds(images[batch], shown[batch], _next_unlike(kind[batch], count))
        for batch in batches(np.arange(len(images)), size, count)
    ]


def _another_alike(labels: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
    """For each position, draw another with the same label (itself, if there is none).

    The image drawn may lie in the target's own cell. Were that ruled out, naming the cell would
    eliminate some distractors, and agents settle for doing so.
    """
    partners = np.empty_like(labels)
    for label in np.unique(labels):
        ring = rng.permutation(np.flatnonzero(labels == label))
        partners[ring] = np.roll(ring, 1)
    return partners


def _next_unlike(labels: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """For each position, find the next `count` with another label, going round in a circle."""
    here = np.arange(len(labels))[:, None]
    ahead = np.lib.stride_tricks.sliding_window_view(np.tile(labels, 2)[1:-1], len(labels) - 1)
    steps = 1 + np.argsort(ahead == labels[here], axis=1, kind="stable")[:, :count]
    return (here + steps) % len(labels)
