from dataclasses import replace

import numpy as np
import pytest

from egi_cli.game.images import Scenes, kinds
from egi_cli.game.rounds import batches, deal
from egi_cli.game.settings import GameSettings

ATTRIBUTES = Scenes.sample(600, np.random.default_rng(0)).attributes
SETTINGS = GameSettings(13, 5)


@pytest.mark.parametrize(
    ("count", "sizes"), [(4, [4]), (16, [8, 8]), (19, [8, 11]), (20, [8, 8, 4])]
)
def test_every_batch_can_fill_a_round(count, sizes):
    assert [len(batch) for batch in batches(np.arange(count), 8, distractors=3)] == sizes


def test_the_papers_epoch_has_583_steps():
    assert len(batches(np.asarray(SETTINGS.train_set), 128, 3)) == 583


def test_distractors_are_the_next_three_targets():
    images = np.array([9, 4, 7, 1, 5])
    [rounds] = deal(images, ATTRIBUTES, SETTINGS, 8, np.random.default_rng(0))
    assert rounds.shown is None
    assert images[rounds.distractors].tolist() == [
        [4, 7, 1], [7, 1, 5], [1, 5, 9], [5, 9, 4], [9, 4, 7],
    ]  # fmt: skip


def test_without_position_only_the_shown_target_is_of_its_kind():
    rng, kind = np.random.default_rng(0), kinds(ATTRIBUTES)
    images = 100 + rng.permutation(500)
    dealt = deal(images, ATTRIBUTES, replace(SETTINGS, ignore_position=True), 128, rng)
    assert np.array_equal(np.concatenate([rounds.targets for rounds in dealt]), images)
    cells = ATTRIBUTES[:, 3] * 3 + ATTRIBUTES[:, 4]
    stayed = cells[np.concatenate([rounds.shown for rounds in dealt])] == cells[images]
    assert stayed.mean() == pytest.approx(1 / 9, abs=0.05)  # so the cell tells nothing
    for targets, shown, distractors in dealt:
        assert np.array_equal(kind[shown], kind[targets])
        assert (shown != targets).all()
        assert (shown >= 100).all()
        assert (kind[shown[distractors]] != kind[targets, None]).all()
