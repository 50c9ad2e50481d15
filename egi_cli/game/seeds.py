"""Random streams that depend on the seed and the moment alone, so a resumed run repeats exactly."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """What random numbers are wanted for. Renumbering these would change every language."""

    IMAGES = 0
    WEIGHTS = 1
    EPOCH = 2
    GUMBEL = 3
    EVALUATION = 4


def stream(seed: int, purpose: Stream, *moment: int) -> np.random.Generator:
    """Return the generator for one purpose at one moment of a run."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *moment)))
