import itertools

import numpy as np

from egi_cli.game.images import ATTRIBUTES, Scenes, kinds


def inside(shape, x, y, radius):
    if shape == "circle":
        return x * x + y * y <= radius * radius
    if shape == "square":
        return abs(x) <= radius and abs(y) <= radius
    corners = [(-radius, radius), (0, -radius), (radius, radius), (-radius, radius)]
    return all(
        (bx - ax) * (y - ay) >= (by - ay) * (x - ax)
        for (ax, ay), (bx, by) in itertools.pairwise(corners)
    )


def test_pixels_match_point_by_point_drawing():
    scenes = Scenes.sample(9, np.random.default_rng(1))
    assert set(scenes.attributes[:, 0]) == {0, 1, 2}
    for n, image in enumerate(scenes.draw(np.arange(9))):
        shape, _, _, row, column = scenes.attributes[n]
        covered = np.zeros((30, 30, 1))
        for sample_y, sample_x in itertools.product(range(120), repeat=2):
            x, y = (sample_x + 0.5) / 4 - 10 * column - 5, (sample_y + 0.5) / 4 - 10 * row - 5
            hit = inside(ATTRIBUTES["shape"][shape], x, y, scenes.radius[n])
            covered[sample_y // 4, sample_x // 4] += hit / 16
        assert np.array_equal(image, np.rint(255 * covered * scenes.rgb[n]))


def test_scenes_cover_every_description_with_bounded_noise():
    scenes = Scenes.sample(5000, np.random.default_rng(0))
    _, colour, size, _, _ = scenes.attributes.T
    assert len(np.unique(scenes.attributes, axis=0)) == 162
    assert set(kinds(scenes.attributes)) == set(range(18))
    assert 0.099 < abs(scenes.radius / np.where(size, 3.75, 2.5) - 1).max() <= 0.1
    assert 0.199 < abs(scenes.rgb - np.eye(3)[colour]).max() <= 0.2
