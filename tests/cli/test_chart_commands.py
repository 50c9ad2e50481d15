"""`evaluate`, `parse-pcfg` and `sample` as real processes."""

import json

import pytest

from egi_cli.formats.results import read_results

GRAMMAR = "TOP -> P P [0.75] | TOP P [0.25]\nP -> '[b]' [0.5] | 'x\x1b' [0.25] | ':x:' [0.25]\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "g").write_text(GRAMMAR)
    (tmp_path / "m").write_text("[b] [b]\n[b] :x: [b]\n")
    (tmp_path / "h").write_text(":x: :x:\n\nnew [b]\n")


def test_parse_pcfg_keeps_a_line_for_every_message(sh):
    done = sh("egi parse-pcfg g < h")
    assert done.stdout == "(TOP (P :x:) (P :x:))\n(NOPARSE new [b])\n"
    assert "no parse for 1 of 2 messages" in done.stderr


def test_samples_parse_whatever_the_number_of_threads(sh):
    trees = sh("egi sample -n 5000 < g | OMP_NUM_THREADS=1 egi parse-pcfg g").stdout
    assert trees.count("\n") == 5000
    assert "NOPARSE" not in trees
    assert sh("egi sample g -n 5000 | OMP_NUM_THREADS=4 egi parse-pcfg g").stdout == trees


def test_the_table_shows_users_text_as_text(sh):
    table = sh("egi evaluate --induction m --held-out h --name '[red]run' < g").stdout
    assert "Size of [red]run" in table
    assert ":x: [b] x\\x1b" in table
    assert ["Parsed", "(coverage)", "100.0%", "50.0%"] in map(str.split, table.splitlines())


def test_rows_of_many_runs_join(sh, tmp_path):
    run = "egi evaluate g --induction m --name"
    sh(f"({run} =1 --format csv; {run} 007 --held-out h --format csv) > rows")
    rows = read_results(tmp_path / "rows")
    assert [row["name"] for row in rows] == ["=1", "007"]
    assert rows[1] == json.loads(sh(f"{run} 007 --held-out h --format json").stdout)


@pytest.mark.parametrize(
    "command", ["parse-pcfg g long", "evaluate g --induction m --held-out long", "refine g long"]
)
def test_a_message_that_is_too_long_is_named(refusal, tmp_path, command):
    (tmp_path / "long").write_text("a b\n\n" + "a " * 513)
    assert "long:3: a message of 513 symbols" in refusal(f"egi {command}")


def test_a_broken_grammar_is_named(refusal):
    assert "<stdin>:2:" in refusal("egi evaluate --induction m", "TOP -> A [1.0]\nA -> 'a'\n")
