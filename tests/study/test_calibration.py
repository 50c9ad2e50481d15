"""A few small languages of each kind, searched briefly; benchmarks/calibration.py has the rates."""

import pytest

from benchmarks import languages
from benchmarks.calibration import beaten_baselines, judge_syntax


@pytest.mark.parametrize(
    ("family", "seed", "kind"),
    [
        (languages.uniform, 200, "none"),
        (languages.slots, 200, "none"),
        (languages.padded, 201, "none"),
        (languages.markov, 2, "finite-state"),
        (languages.words, 200, "finite-state"),
        (languages.words, 201, "finite-state"),
        (languages.memorised, 200, "templates"),
        (languages.layered, 200, "phrases"),
        (languages.arithmetic, 200, "recursion"),
        (languages.mirror, 200, "recursion"),
    ],
)
def test_each_kind_of_language_gets_its_verdict(family, seed, kind):
    assert judge_syntax(family(400, seed), effort=0.2).kind == kind


def test_languages_do_not_beat_baselines_of_their_own_kind():
    assert beaten_baselines(languages.uniform(100, 200)) == []
    assert beaten_baselines(languages.slots(150, 1)) == ["random", "shuffled"]
