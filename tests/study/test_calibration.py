"""A few small languages of each kind; benchmarks/calibration.py measures the rates."""

import pytest

from benchmarks.calibration import claims, judge, markov, memorised, slots, uniform
from egi_cli.languages.structured import structured


@pytest.mark.parametrize("number", [2, 7])
def test_a_uniform_language_beats_nothing(number):
    assert claims(judge(uniform(number))) == []


def test_independent_slots_show_order_and_no_more():
    assert claims(judge(slots(0))) == ["random", "shuffled"]


def test_a_markov_language_does_not_beat_its_own_kind():
    assert claims(judge(markov(3)))[-1] == "positional"


def test_memorised_strings_show_order_but_no_hierarchy():
    made = claims(judge(memorised(0)))
    assert "shuffled" in made
    assert "hierarchy" not in made


def test_a_structured_language_beats_positional():
    assert "positional" in claims(judge(structured(27, 5, count=300).messages))
