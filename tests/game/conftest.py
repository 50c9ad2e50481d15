from dataclasses import replace

import pytest


@pytest.fixture(scope="session")
def tiny():
    """A game that takes milliseconds: five steps an epoch, the last one short."""
    from egi_cli.game.settings import small_preset

    settings, _ = small_preset(5, 4)
    sizes = {"embedding": 6, "hidden": 8, "features": 10, "batch_size": 16, "pretrain_steps": 7}
    return replace(settings, **sizes, train_images=70, validation_images=20, test_images=300)
