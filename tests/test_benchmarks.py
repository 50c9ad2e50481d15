"""How the benchmarks judge and show their results. Nothing is timed here."""

import pytest

from benchmarks.harness import Check, Growth, Timing
from benchmarks.tables import target_row, target_tables

OURS = Timing(2, 100)


@pytest.mark.parametrize(
    ("result", "cells"),
    [
        (Check("job", OURS, "budget", 60), "60 s | yes"),
        (Check("job", OURS, "budget", 1.5), "1.5 s | **no**"),
        (Check("job", OURS, "budget", 60, 1, 50), "60 s, 50 MB | **no**"),
        (Check("job", OURS, "egi on 1 thread", 6, 2), "3 s (from egi on 1 thread) | yes"),
        (Check("job", OURS, "NLTK", 30, 20), "NLTK | 30 | in the same run | 15× | 20× | **no**"),
        (
            Check("job", OURS, "original, -O2", 1, 0),
            "original, -O2 | 1 | once, in an earlier run | 0.5× | none | yes",
        ),
        (Growth("job", OURS, Timing(0.5), 5), "0.5 | 4.0× | 5× | yes"),
        (Growth("job", OURS, Timing(0.5), 3), "0.5 | 4.0× | 3× | **no**"),
    ],
)
def test_only_another_program_gives_a_ratio(result, cells):
    titles, row = target_row(result)
    assert row == f"| job | 2 | 100 | {cells} |"
    assert len(titles) == row.count(" | ") + 1
    assert ("Ratio" in titles) == (" run |" in row)


def test_an_extrapolated_baseline_says_so():
    assert "extrapolated" in target_row(Check("job", OURS, "original DIORA", 92))[1]


def test_each_kind_has_one_table():
    limit, peer = Check("job", OURS, "budget", 60), Check("job", OURS, "NLTK", 30)
    tables = list(target_tables([limit, peer, limit]))
    assert [table.count("| job |") for table in tables] == [1, 2]
