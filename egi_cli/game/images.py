"""The game's images: one coloured shape in one cell of a 3 x 3 grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ATTRIBUTES = {
    "shape": ("circle", "square", "triangle"),
    "colour": ("red", "green", "blue"),
    "size": ("small", "big"),
    "row": ("top", "middle", "bottom"),
    "column": ("left", "centre", "right"),
}
GRID = 3
CELL = 10  # pixels
SIDE = GRID * CELL
_RADII = np.array([2.5, 3.75])  # pixels: small, big
_SUBPIXELS = 4  # samples along each side of a pixel, for anti-aliasing


@dataclass(frozen=True)
class Scenes:
    """What a set of images shows. Pixels are drawn on demand, a batch at a time."""

    attributes: NDArray[np.int64]  # (images, 5): indices into ATTRIBUTES
    radius: NDArray[np.float64]  # (images,), in pixels
    rgb: NDArray[np.float64]  # (images, 3), in [0, 1]

    @classmethod
    def sample(cls, count: int, rng: np.random.Generator) -> "Scenes":
        """Choose attributes uniformly, then add noise to each radius and colour."""
        attributes = rng.integers([len(v) for v in ATTRIBUTES.values()], size=(count, 5))
        _, colour, size, _, _ = attributes.T
        radius = _RADII[size] * rng.uniform(0.9, 1.1, count)
        rgb = np.eye(3)[colour] + rng.uniform(-0.2, 0.2, (count, 3))
        return cls(attributes, radius, rgb.clip(0, 1))

    def draw(self, images: NDArray[np.int64]) -> NDArray[np.uint8]:
        """Return the pixels of the given images: (images, 30, 30, 3)."""
        shape, _, _, row, column = self.attributes[images].T
        covered = _coverage(shape, self.radius[images])
        cells = np.rint(255 * covered[..., None] * self.rgb[images, None, None])
        canvas = np.zeros((len(images), GRID, CELL, GRID, CELL, 3), np.uint8)
        canvas[np.arange(len(images)), row, :, column] = cells
        return canvas.reshape(-1, SIDE, SIDE, 3)


def kinds(attributes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Number each image's combination of shape, colour and size, from 0 to 17."""
    shape, colour, size, _, _ = attributes.T
    return np.asarray((shape * 3 + colour) * 2 + size)


def _coverage(shape: NDArray[np.int64], radius: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the fraction of each pixel of a cell that lies in the shape: (images, 10, 10)."""
    x = (np.arange(CELL * _SUBPIXELS) + 0.5) / _SUBPIXELS - CELL / 2
    y = x[:, None]  # points down
    # For each shape, the smallest radius at which it covers the sample at (x, y).
    reach = np.stack([np.hypot(x, y), np.maximum(abs(x), abs(y)), np.maximum(y, 2 * abs(x) - y)])
    samples = reach.reshape(-1, CELL, _SUBPIXELS, CELL, _SUBPIXELS).transpose(0, 2, 4, 1, 3)
    inside = samples[shape] <= radius.reshape(-1, 1, 1, 1, 1)
    return np.asarray(inside.mean(axis=(1, 2)))
