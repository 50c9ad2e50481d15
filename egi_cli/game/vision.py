"""The CNN that both agents see through: learning during pre-training, frozen afterwards.

The paper gives five convolutions of stride 2, which 30 pixels cannot feed. Like the code behind
it, we enlarge images to 128 pixels first and add a linear layer on top. The 30-pixel CNN is ours:
the same weights with smaller strides.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from egi_cli.core.progress import Progress
from egi_cli.game.images import SIDE, Scenes
from egi_cli.game.linear import linear
from egi_cli.game.settings import CNN_STRIDES, GameSettings

_FILTERS = 20
_CODE_SIZE = 3 * 3 * _FILTERS  # what the convolutions leave of an image
_CHUNK = 32  # images encoded at once: few enough for their activations to stay in cache


class LearningVision(nn.Module):
    """Draws images and runs the CNN on them."""

    def __init__(self, settings: GameSettings, scenes: Scenes) -> None:
        super().__init__()
        self.scenes = scenes
        self.pixels = settings.pixels
        self.convolutions = nn.Sequential()
        for depth, stride in enumerate(CNN_STRIDES[settings.pixels]):
            # Batch normalisation would cancel a bias.
            self.convolutions.append(
                nn.Conv2d(_FILTERS if depth else 3, _FILTERS, 3, stride, bias=False)
            )
            self.convolutions.append(nn.BatchNorm2d(_FILTERS))
            self.convolutions.append(nn.ReLU(inplace=True))
        self.weight = nn.Parameter(torch.zeros(settings.features, _CODE_SIZE))
        self.bias = nn.Parameter(torch.zeros(settings.features))

    def initialise(self, generator: torch.Generator) -> None:
        """Draw the starting weights."""
        for layer in self.convolutions:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out", generator=generator)
        for parameter in self.weight, self.bias:
            nn.init.uniform_(parameter, -(_CODE_SIZE**-0.5), _CODE_SIZE**-0.5, generator)

    def encode(self, images: NDArray[np.int64], dtype: torch.dtype) -> Tensor:
        """Return the output of the convolutions for the given images: (images, 180)."""
        device = self.weight.device
        pixels = torch.from_numpy(self.scenes.draw(images)).to(device).permute(0, 3, 1, 2) / 255
        if self.pixels != SIDE:
            pixels = functional.interpolate(pixels, self.pixels, mode="bilinear")
        for layer in self.convolutions:
            if isinstance(layer, nn.Conv2d):
                pixels = functional.conv2d(
                    pixels.to(dtype), layer.weight.to(dtype), stride=layer.stride
                )
            else:
                pixels = layer(pixels)
        return pixels.flatten(1).float()

    def forward(self, images: NDArray[np.int64], dtype: torch.dtype) -> Tensor:
        """Return the features of the given images: (images, features)."""
        return _expand(self.encode(images, dtype), self.weight, self.bias)


class FrozenVision(nn.Module):
    """Looks up what the pre-trained CNN made of each image, and standardises it.

    It stores the 180 values below the CNN's last layer, a tenth of the size of the features.
    """

    codes: Tensor
    weight: Tensor
    bias: Tensor
    mean: Tensor
    scale: Tensor

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        for name in "codes", "weight", "bias", "mean", "scale":
            self.register_buffer(name, tensors[name], persistent=False)

    def forward(self, images: NDArray[np.int64], dtype: torch.dtype) -> Tensor:
        """Return the features of the given images, (images, features), always in float32."""
        codes = self.codes[torch.from_numpy(images).to(self.codes.device)]
        return _expand(codes, self.weight, self.bias).sub_(self.mean).mul_(self.scale)


@torch.no_grad()
def freeze(vision: LearningVision, settings: GameSettings, progress: Progress) -> dict[str, Tensor]:
    """Run the CNN once over every image, and return the tensors of a `FrozenVision`."""
    vision.eval()
    total = settings.test_set.stop
    codes = vision.weight.new_empty(total, _CODE_SIZE)
    for start in range(0, total, _CHUNK):
        stop = min(start + _CHUNK, total)
        codes[start:stop] = vision.encode(np.arange(start, stop), torch.float32)
        progress("Encoding images", stop, total)

    moments = torch.zeros(2, settings.features, dtype=torch.float64)
    for chunk in torch.split(codes[: settings.train_images], 512):
        features = _expand(chunk, vision.weight, vision.bias).cpu().double()
        moments += torch.stack([features.sum(dim=0), features.square().sum(dim=0)])
    mean, mean_square = moments / settings.train_images
    deviation = (mean_square - mean.square()).clamp(min=0).sqrt()
    deviation[deviation < 1e-6] = 1  # a feature that never fires
    return {
        "codes": codes,
        "weight": vision.weight.detach(),
        "bias": vision.bias.detach(),
        "mean": mean.float(),
        "scale": (0.5 / deviation).float(),
    }


def _expand(codes: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Apply the CNN's last layer."""
    return (linear(codes, weight) + bias).relu_()
