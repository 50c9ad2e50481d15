"""`summarize` with conditions, steps and paired baselines."""

import csv
import io
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from egi_cli.core.errors import EgiError
from egi_cli.formats.latex import format_latex
from egi_cli.formats.results import write_results
from egi_cli.formats.tables import Table
from egi_cli.study.summary.summarizing import summarize

EPOCHS = (1, 8, 30)


def sweep(rng=None, effects=((8, 0.0), (30, 1.0)), seeds=3, spread=1.0):
    """Runs that differ from each other far more than their epochs do."""
    rng = rng or np.random.default_rng(0)
    return [
        {
            "name": f"V{vocab}-s{seed}/validation/epoch_{epoch}",
            "run": f"V{vocab}-s{seed}",
            "vocab": vocab,
            "seed": seed,
            "epoch": epoch,
            "x": effect + level * (spread if effect else 1) + epoch / 10 + rng.normal(0, 0.05),
        }
        for vocab, effect in effects
        for seed, level in enumerate(rng.normal(size=seeds))
        for epoch in EPOCHS
    ]


def values(rows, **where):
    return [row["x"] for row in rows if where.items() <= row.items()]


def without(rows, *keys):
    return [{key: cell for key, cell in row.items() if key not in keys} for row in rows]


@pytest.mark.parametrize("over", [None, "epoch"])
@pytest.mark.parametrize(
    "lacking", ["", "run", "run seed", "run seed epoch", "name run", "name seed"]
)
def test_a_contrast_takes_each_run_once_however_runs_are_known(lacking, over):
    rows = sweep()
    (contrast,) = summarize(without(rows, *lacking.split()), by="vocab", over=over).contrasts
    expected = stats.ttest_ind(*(values(rows, vocab=v, epoch=30) for v in (30, 8)), equal_var=False)
    assert contrast[:5] == ("vocab=30", "vocab=8", "x", 3, 3)
    assert (contrast.low, contrast.high) == pytest.approx(expected.confidence_interval())
    assert contrast.p == contrast.p_corrected == pytest.approx(expected.pvalue)


def test_intervals_cover_and_tests_hold_their_level():
    rng, trials = np.random.default_rng(1), 1000
    covered = np.zeros(3)
    for _ in range(trials):
        rows = sweep(rng, seeds=4, spread=2.0)
        summary = summarize(rows, by="vocab", over="epoch")
        contrast, point = summary.contrasts[0], summary.curves[0]
        null = summarize(sweep(rng, [(1, 0), (2, 0), (3, 0)], seeds=4), by="vocab").contrasts
        covered += (
            contrast.low < 1 < contrast.high,
            point.low < 0.1 < point.high,
            min(each.p_corrected for each in null) > 0.05,
        )
    assert covered[:2] / trials == pytest.approx(0.95, abs=0.02)
    assert 0.94 < covered[2] / trials < 0.99


def test_a_real_difference_is_found():
    contrasts = summarize(sweep(effects=[(1, 0), (2, 0), (3, 9)], seeds=5), by="vocab").contrasts
    assert [each.p_corrected < 0.05 for each in contrasts] == [False, True, True]


def test_the_correction_counts_every_measure_that_is_reported():
    rows = [row | {"y": row["x"], "constant": 1} for row in sweep()]
    x, *_ = summarize(rows, by="vocab").contrasts
    assert x.p_corrected == pytest.approx(min(1, 2 * x.p))
    assert summarize(rows, by="vocab", measures="x").contrasts[0].p_corrected == x.p


def test_where_runs_are_taken():
    rows = sweep()

    def gap(**where):
        return np.mean(values(rows, vocab=30, **where)) - np.mean(values(rows, vocab=8, **where))

    def gaps(at):
        return [each.difference for each in summarize(rows, by="vocab", at=at).contrasts]

    assert gaps(8) == pytest.approx([gap(epoch=8)])
    assert gaps("mean") == pytest.approx([gap()])
    assert gaps("each") == pytest.approx([gap(epoch=epoch) for epoch in EPOCHS])
    assert summarize(rows, by="vocab", at="mean").contrasts[0].runs == 3


def test_a_run_that_stopped_early_ends_there_and_a_missing_end_is_not_filled_in():
    rows = sweep()
    del rows[2]
    rows[-1]["x"] = None
    first, second = summary = summarize(rows, by="vocab")
    assert first.mean == pytest.approx(np.mean([rows[1]["x"], *values(rows, vocab=8, epoch=30)]))
    assert (first.runs, second.runs, summary.moment) == (3, 2, "at its last epoch (8 to 30)")


def test_curves_are_grouped_by_name_without_conditions():
    rows = sweep()
    for given in (rows, without(rows, "run", "seed", "epoch")):
        curves = summarize(given, over="epoch", measures="x").curves
        assert [(p.group[:2], p.step, p.runs) for p in curves] == [
            (group, epoch, 3) for group in ("V8", "V3") for epoch in EPOCHS
        ]
    band = stats.ttest_1samp(values(rows, vocab=30, epoch=30), 0).confidence_interval()
    assert (curves[-1].low, curves[-1].high) == pytest.approx(band)


def test_a_curve_over_conditions_takes_last_epochs():
    rows = sweep()
    curves = summarize(rows, over="vocab").curves
    assert [(p.group, p.step, p.mean) for p in curves] == [
        ("all", v, pytest.approx(np.mean(values(rows, vocab=v, epoch=30)))) for v in (8, 30)
    ]


def test_without_options_epochs_are_still_not_runs():
    assert [(s.group, s.runs) for s in summarize(sweep(), measures="x")] == [("V8", 3), ("V30", 3)]


def test_epochs_and_splits_of_the_same_runs_are_paired_and_never_pooled():
    rows = sweep()
    contrast = summarize(rows, by="epoch", measures="x").contrasts[0]
    paired = stats.ttest_rel(values(rows, epoch=8), values(rows, epoch=1))
    assert (contrast.test, contrast.runs) == ("paired", 6)
    assert contrast.p == pytest.approx(paired.pvalue)
    both = [row | {"split": split} for split in ("train", "test") for row in rows]
    assert [c[:5] for c in summarize(both, by="vocab").contrasts] == [
        (f"vocab=30 {split}", f"vocab=8 {split}", "x", 3, 3) for split in ("test", "train")
    ]


def test_runs_numbered_alike_in_two_conditions_are_not_paired():
    rows = [row | {"run": row["seed"]} for row in sweep()]
    assert summarize(rows, by="vocab").contrasts[0].test == "welch"


def test_a_condition_may_be_named_like_a_baseline():
    kinds = ("random", "trained")
    rows = [{"name": f"{k}-s{s}", "init": k, "x": s * len(k)} for k in kinds for s in range(3)]
    assert summarize(rows, by="init").contrasts[0][:2] == ("init=trained", "init=random")


@pytest.mark.parametrize("name", ["a-s{}-shuffled", "a-shuffled-s{}", "a-s{}_shuffled_1"])
def test_runs_are_paired_with_their_own_baselines(name):
    own, theirs = [10.0, 20.0, 30.0], [14.9, 25.2, 35.0]
    rows = [{"name": f"a-s{seed}", "x": x} for seed, x in enumerate(own)]
    rows += [{"name": name.format(seed), "x": theirs[seed]} for seed in (2, 0, 1)]
    test, expected = summarize(rows)[0].tests["shuffled"], stats.ttest_rel(own, theirs)
    assert test == pytest.approx((np.mean(theirs), expected.statistic, expected.pvalue, "paired"))
    assert summarize(rows[:4])[0].tests["shuffled"].test == "one-sample"


def test_replicates_of_analyze_are_averaged_within_their_run():
    cells = {"a": (1, 3, 5), "b": (10, 11, 15), "c": (20, 22, 22)}
    rows = [
        {"input": name, "group": "g", "cheapest": 1, "baseline": "markov" if n else None, "x": x}
        for name, figures in cells.items()
        for n, x in enumerate(figures)
    ]
    expected = stats.ttest_rel([1, 10, 20], [4, 13, 22]).pvalue
    assert summarize(rows, by="group")[0].tests["markov"].p == pytest.approx(expected)


def test_headers_match_in_any_case():
    rows = sweep()
    clean = summarize(rows, by="vocab", over="epoch").rows()
    for recase in (str.upper, str.title):
        edited = [{recase(key): cell for key, cell in row.items()} for row in rows]
        for given in (edited, edited[:7] + rows[7:]):
            assert summarize(given, by="vocab", over="Epoch").rows() == clean
    (statistic,) = summarize([{"name": "a", "v": 1, "V": 2}], measures="V")
    assert statistic.mean == 2


def test_rows_of_the_toolkit_say_which_are_baselines():
    kinds = {"emergent": 100, "rand": 900, "struct": 800}
    rows = [
        {"name": "a", "parser": parser, "type": kind, "log2prior": bits}
        for parser in ("ccl", "diora")
        for kind, bits in kinds.items()
    ]
    ccl, _ = summarize(rows)
    assert (ccl.group, ccl.mean) == ("a ccl", 100)
    assert {kind: test.value for kind, test in ccl.tests.items()} == {"rand": 900, "struct": 800}


@pytest.mark.parametrize(
    ("rows", "options", "problem"),
    [
        (sweep(), {"baseline": "control"}, "'control' matches no row"),
        (sweep(), {"by": "vocabulary"}, "choose from .*vocab"),
        (sweep(), {"over": "name"}, "no number under 'name'"),
        (sweep(), {"by": "epoch", "over": "epoch"}, "both"),
        (sweep(), {"at": 2}, "no run has the epoch 2"),
        (sweep() * 2, {"by": "vocab"}, "give each row once"),
        (without(sweep(), "name", "epoch"), {"by": "vocab"}, "two rows for the run 'V8-s0'"),
        ([*sweep(), {"name": "b", "x": 1}], {"by": "vocab"}, "'b' has nothing under 'vocab'"),
        (
            [{"name": name, "c": 1, "epoch": epoch, "x": 1} for epoch, name in enumerate("ab")],
            {"by": "c"},
            "cannot tell which rows are one run",
        ),
    ],
)
def test_what_would_mislead_is_refused(rows, options, problem):
    with pytest.raises(EgiError, match=problem):
        summarize(rows, **options)


def test_the_command_gives_rows_figures_and_latex(sh, tmp_path):
    write_results([row | {"p": f"$_{row['vocab']}%"} for row in sweep()], tmp_path / "rows.csv")
    command = "egi summarize rows.csv --by p --over epoch -m x"
    rows = list(csv.DictReader(io.StringIO(sh(f"{command} --format csv").stdout)))
    assert [row["kind"] for row in rows] == ["mean"] * 2 + ["curve"] * 6 + ["contrast"]
    assert (rows[2]["by_p"], rows[2]["epoch"], rows[-1]["versus"]) == ("$_8%", "1", "p=$_8%")
    last = json.loads(sh(f"{command} --at each --format json").stdout.splitlines()[-1])
    assert (last["epoch"], last["p_corrected"] > last["p"]) == (30, True)
    latex = sh(f"{command} --format latex --plots-out figures").stdout
    assert latex.count(r"\toprule") == 2
    assert r"p=\$\_8\% (n=3)" in latex
    labels = set(ElementTree.parse(tmp_path / "figures/x.svg").getroot().itertext())
    assert {"p=$_8%", "epoch", "x"} <= labels
    assert (tmp_path / "figures/x.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_cells_hold(sh, tmp_path):
    cells = ["[a]", "*", r"\input{x} & 5% #^~_$", '<|>"`--', "éßąλς漢😀\n\x00", "-1 ± 2 – 3"]
    cells += map(chr, range(32, 0x250))
    tables = [Table(cell, [cell, "b"], [[cell, cell]] * 2, note=cell) for cell in cells[:70]]
    tables.append(Table("long", [], [[cell] for cell in cells]))
    (tmp_path / "tables.tex").write_text(format_latex(tables))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    assert "too large" not in sh("pdflatex -halt-on-error paper.tex").stdout


def test_conditions_may_mix_numbers_and_words(sh, refusal):
    rows = "Rate,seed,x\n0.1,0,1\n0.1,1,3\nadaptive,0,5\nadaptive,1,9\n"
    printed = sh("egi summarize --by rate --format json", rows).stdout.splitlines()
    first, second, contrast = map(json.loads, printed)
    assert (first["mean"], second["mean"], contrast["difference"]) == (2, 7, 5)
    assert "--by" in refusal("egi summarize", rows)
