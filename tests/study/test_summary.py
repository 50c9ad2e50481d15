import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from egi_cli.core.errors import EgiError
from egi_cli.formats.results import read_results, write_results
from egi_cli.study.summary.summarizing import summarize


def rows(**costs):
    return [{"name": name, "gdl": cost} for name, cost in costs.items()]


def gather(results, **options):
    return {group.label: group for group in summarize(results, **options).groups}


def test_statistics_match_scipy():
    runs = [3.1, 4.7, 2.2, 5.0]
    results = [{"name": "a", "gdl": run} for run in runs] + rows(a_random_1=5, a_random_2=7)
    (gdl,) = summarize(results)
    expected = ttest_1samp(runs, 6)
    assert (gdl.runs, gdl.mean, gdl.sd) == pytest.approx((4, np.mean(runs), np.std(runs, ddof=1)))
    assert gdl.tests["random"] == pytest.approx(
        (6, expected.statistic, expected.pvalue, "one-sample")
    )


@pytest.mark.parametrize("runs", [{"s0": 0.3, "s1": 0.1 + 0.2}, {"s0": 0, "s1": 0}, {"s0": 1}])
def test_there_is_no_test_without_variation(runs):
    assert summarize(rows(**runs, random=2))[0].tests["random"][:3] == (2, None, None)


def test_missing_values_are_left_out_and_counted():
    (gdl,) = summarize(rows(s0=1, s1=None, s2=3))
    assert (gdl.group, gdl.runs, gdl.mean) == ("all", 2, 2)


def test_names_group_without_their_seeds_or_by_a_pattern():
    results = rows(V6L3s0=1, V6L3_seed1=1, V6L3_shuf=1, V6L5s0=1, epochs10=1, grand=1, V13_rand=1)
    groups = gather(results)
    assert list(groups) == ["V6L3", "V6L5", "V13 rand", "epochs10", "grand"]
    assert (len(groups["V6L3"].runs), list(groups["V6L3"].baselines)) == (2, ["shuf"])
    assert len(gather(results[:4], group=r"V\d")["V6"].runs) == 3
    assert list(gather(results, group="", baseline="grand")["all"].baselines) == ["grand"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [({"group": "x"}, "no group"), ({"group": "("}, "regular"), ({"measures": ["gld"]}, "gdl")],
)
def test_bad_options_are_refused(options, problem):
    with pytest.raises(EgiError, match=problem):
        summarize(rows(a=1), **options)


def test_rows_of_analyze_count_each_cheapest_grammar(study):
    results = read_results(study.folder / "results.csv")
    (bits,) = summarize(results, measures=["bits_per_message"])
    (summary,) = study.summary()
    assert (bits.runs, bits.mean) == (1, summary["bits_per_message"])
    assert {kind: test.value for kind, test in bits.tests.items()} == pytest.approx(
        {kind: each["bits_per_message"] for kind, each in summary["baselines"].items()}
    )


def test_a_group_is_not_tested_against_the_baselines_of_only_some_of_its_runs():
    kinds = [("a", None), ("a", "random"), ("tiny", None)]
    results = [{"input": i, "baseline": b, "group": "g", "cheapest": 1, "gdl": 1} for i, b in kinds]
    assert list(summarize(results[:2])[0].tests) == ["random"]
    assert summarize(results)[0].tests == {}


def test_command_reads_pipes_and_keeps_names_as_text(sh, tmp_path):
    names = ["=$x^$<b>[red]-s0", "=$x^$<b>[red]-s1", "=$x^$<b>[red]-random"]
    results = [{"name": n, "gdl": 2**i, "depths": {"2": 5}} for i, n in enumerate(names)]
    write_results(results, tmp_path / "rows.csv")
    assert "=$x^$<b>[red]: 2 runs" in sh("egi summarize < rows.csv").stdout
    assert json.loads(sh("egi summarize rows.csv rows.csv --format json").stdout)["runs"] == 4
    printed = sh("egi summarize rows.csv --format csv --plots-out plots").stdout
    assert next(csv.DictReader(io.StringIO(printed)))["group"] == "'=$x^$<b>[red]"
    assert "=$x^$<b>[red]" in ElementTree.parse(tmp_path / "plots/gdl.svg").getroot().itertext()
    assert (tmp_path / "plots/depths-x-b-red.pdf").exists()
