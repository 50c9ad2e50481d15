"""paper/Makefile, on one small stand-in for the paper's corpora."""

from pathlib import Path

from egi_cli.formats.messages import write_messages
from egi_cli.languages.baselines import baseline
from egi_cli.languages.splits import split
from egi_cli.languages.structured import structured

MAKE = f"make -f '{Path(__file__).parents[2] / 'paper/Makefile'}' EGI=egi OUT=out"


def test_all_experiments_run_and_resume(sh, tmp_path):
    (tmp_path / "corpora").mkdir()
    language = structured(13, 5).messages
    parts = split(language)
    files = {"s0_full": language, "s0_orig": parts.induction, "s0_eval": parts.held_out}
    for name, corpus in (files | {"_rand": baseline(language, "random")}).items():
        write_messages(corpus, tmp_path / f"corpora/V13L5{name}.txt")
    make = f"{MAKE} CORPORA=corpora PARSERS=ccl POOLED=V13L5s0 POOL_SIZES=200 DRAWS='0 1'"

    made = sh(f"{make} paper").stdout
    assert (made.count("label-bmm"), made.count("egi induce")) == (5, 5)
    assert "| induce | any | V13L5 | 100.0% |" in (tmp_path / "out/main-study.md").read_text()
    assert "| induce | any | V13L5 |" in (tmp_path / "out/suitability.md").read_text()
    assert "| paper | ccl | V13L5 | 5 of 5 | 0 |" in (tmp_path / "out/suitability.md").read_text()
    assert "| paper | ccl | V13L5 | 100.0% |" in (tmp_path / "out/main-study.md").read_text()
    assert (tmp_path / "out/figures/consistency-paper-ccl.pdf").exists()

    (tmp_path / "corpora/V13L5_rand.txt").touch()
    assert sh(f"{make} -n all-experiments").stdout.count("label-bmm") == 1
    sh("cp -p -r corpora others")
    assert sh(f"{make} -n all-experiments CORPORA=others").stdout.count("label-bmm") == 4


def test_corpora_must_be_named(refusal):
    assert "set CORPORA" in refusal(f"{MAKE} --no-print-directory paper", status=2)
