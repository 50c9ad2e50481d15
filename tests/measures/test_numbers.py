"""Attributes that are quantities."""

import json
from itertools import combinations

import nltk
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from egi_cli import topographic_similarity
from egi_cli.core.coercion import as_meanings
from egi_cli.core.errors import EgiError
from egi_cli.core.numeric import binned, quantities

RNG = np.random.default_rng(0)
POINTS = RNG.random((60, 2))
MESSAGES = [[*(4 * point).astype(int).tolist(), *[9] * RNG.integers(3)] for point in POINTS]
DISTANCES = {
    "edit": lambda a, b: nltk.edit_distance(a, b) / (len(a) + len(b)),
    "levenshtein": nltk.edit_distance,
    "hamming": lambda a, b: sum(a[i : i + 1] != b[i : i + 1] for i in range(9)),
}


def test_only_plainly_continuous_attributes_are_quantities():
    rows = np.arange(200)
    meanings = as_meanings(
        {
            "x": [None, *rows[1:] / 7],
            "id": rows,
            "level": rows % 12 / 2,
            "name": rows.astype(str).astype(object) + "a",
        }
    )
    assert list(quantities(meanings)) == ["x"]
    assert list(quantities(meanings, "id", "x")) == ["id"]
    assert list(quantities(meanings, "all", ["name"])) == ["x", "id", "level"]
    assert quantities(meanings, categorical="all") == {}
    with pytest.raises(EgiError, match="'name' is not numeric"):
        quantities(meanings, "name")
    ranges = binned(meanings, quantities(meanings), 4)[0]
    assert sorted(np.bincount(ranges.codes[:, 0])) == [1, 49, 50, 50, 50]
    assert ranges.values[0][ranges.codes[0, 0]] == "NA"


@pytest.mark.parametrize("message", DISTANCES)
@pytest.mark.parametrize(
    ("meaning", "metric"), [(None, "euclidean"), ("manhattan", "cityblock"), ("cosine", "cosine")]
)
def test_topsim_matches_scipy(message, meaning, metric):
    apart = [DISTANCES[message](a, b) for a, b in combinations(MESSAGES, 2)]
    found = topographic_similarity(
        MESSAGES, POINTS, meaning_distance=meaning, message_distance=message
    )
    assert found == pytest.approx(spearmanr(apart, pdist(POINTS, metric)).statistic)


def test_a_quantity_beside_categories_has_no_unit():
    small, large = ({"x": POINTS[:, 0] * unit, "c": POINTS[:, 1] > 0.5} for unit in (1, 1000))
    assert topographic_similarity(MESSAGES, small) == pytest.approx(
        topographic_similarity(MESSAGES, large)
    )
    with pytest.raises(EgiError, match="cosine distance needs numbers"):
        topographic_similarity(MESSAGES, small | {"c": ["a", "b"] * 30}, meaning_distance="cosine")


def test_interpret_finds_continuous_attributes(sh, tmp_path):
    points = np.random.default_rng(1).random((300, 2))
    (tmp_path / "m").write_text("".join(f"x{int(5 * x)} y{int(5 * y)}\n" for x, y in points))
    (tmp_path / "c").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
    done = sh("egi parse-ccl m | egi label-bmm | egi interpret - m c --top 1 --format json")
    result = json.loads(done.stdout)
    assert [f["examples"][0]["string"][0] for f in result["findings"]] == ["x", "y"]
    assert (result["meaning_distance"], result["ranges"]) == ("euclidean", {"x": 7, "y": 7})
    assert "cut numbers into ranges" in done.stderr
