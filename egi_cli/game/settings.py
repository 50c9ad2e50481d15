"""What defines a game, and when its training stops. The defaults are the paper's."""

from dataclasses import dataclass

from egi_cli.core.errors import EgiError

MAX_VOCABULARY = 4096  # symbols are one-hot, and the receiver's first step is quadratic in them
CNN_STRIDES = {128: (2, 2, 2, 2, 2), 30: (2, 1, 1, 1, 2)}  # by image side; both end at 3 x 3


@dataclass(frozen=True)
class GameSettings:
    """Everything that shapes a language. A run keeps its settings for life."""

    vocabulary: int  # V, not counting the boundary symbol
    length: int  # L, the longest message
    seed: int = 0
    ignore_position: bool = False
    embedding: int = 256
    hidden: int = 512
    distractors: int = 3
    temperature: float = 1.2
    learning_rate: float = 1e-4
    batch_size: int = 128
    pixels: int = 128
    features: int = 2048
    pretrain_steps: int = 2000
    train_images: int = 74_504
    validation_images: int = 8_279
    test_images: int = 40_504

    def __post_init__(self) -> None:
        if self.pixels not in CNN_STRIDES:
            raise EgiError(f"the CNN takes images of 30 or 128 pixels, not {self.pixels}")
        sizes = self.batch_size, self.train_images, self.validation_images, self.test_images
        if min(sizes) <= self.distractors:
            raise EgiError(
                f"a batch and each set of images must hold at least {self.distractors + 1} "
                "images: a target and its distractors"
            )

    @property
    def train_set(self) -> range:
        """The numbers of the training images. Validation and test images follow them."""
        return range(self.train_images)

    @property
    def validation_set(self) -> range:
        """The numbers of the validation images."""
        return range(self.train_set.stop, self.train_set.stop + self.validation_images)

    @property
    def test_set(self) -> range:
        """The numbers of the test images."""
        return range(self.validation_set.stop, self.validation_set.stop + self.test_images)


# The settings that come with a CNN when one run borrows it from another.
VISION_SETTINGS = (
    "pixels",
    "features",
    "pretrain_steps",
    "train_images",
    "validation_images",
    "test_images",
)


@dataclass(frozen=True)
class Stopping:
    """Training ends at the first of these limits. A run may go on later with wider ones."""

    patience: int = 30  # epochs in a row without progress that are tolerated
    max_steps: int | None = None
    target_accuracy: float | None = None  # on the validation set


def paper_preset(vocabulary: int, length: int) -> tuple[GameSettings, Stopping]:
    """Return the paper's game."""
    return GameSettings(vocabulary, length), Stopping()


def small_preset(vocabulary: int, length: int) -> tuple[GameSettings, Stopping]:
    """Return a game that learns in seconds, for trying things out."""
    settings = GameSettings(
        vocabulary,
        length,
        embedding=32,
        hidden=64,
        learning_rate=2e-3,
        pixels=30,
        features=128,
        pretrain_steps=200,
        train_images=12_800,
        validation_images=1_000,
        test_images=2_000,
    )
    return settings, Stopping(max_steps=400)


PRESETS = {"paper": paper_preset, "small": small_preset}
