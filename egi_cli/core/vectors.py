"""Symbol embeddings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Vectors(NamedTuple):
    """Row `i` of `values` is the embedding of `symbols[i]`."""

    symbols: tuple[str, ...]
    values: NDArray[np.float32]
