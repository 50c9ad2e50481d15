import json

import pytest

FIELD = {
    "egg_gs_interaction": ("--drop-empty", 464),
    "egg_rf_interaction": ("--drop-empty", 384),
    "objects_game.csv": ("--column message --eos 0", 992),
    "objects_game_empty.csv": ("--column message --eos 0", 992),
    "objects_game_collapsed.csv": ("--column message --eos 0", 992),
    "raviv_human_languages.csv": ("--column Word --chars --where InputCondition=B1", 23),
    "xferbench_format_fixture.jsonl": ("", 11),
    "cgelbank.ptb": ("", 299),
}


def test_it_says_what_it_read_and_dropped(sh, tmp_path):
    table = 'message,size\n"3,7,0",big\n0,small\n"2,0,2",tiny\n'
    done = sh("gzip | egi convert --eos 0 --drop-empty --meanings-out m.csv", table)
    assert (done.stdout, (tmp_path / "m.csv").read_text()) == ("3 7\n2\n", "size\nbig\ntiny\n")
    assert all(text in done.stderr for text in ["read 3 rows", "empty messages (1)", "kept 2"])


def test_silence_is_a_message(sh, tmp_path):
    done = sh("egi convert --eos 0 --meanings-out m.csv", 'message,size\n"3,0",big\n0,small\n')
    assert (done.stdout, (tmp_path / "m.csv").read_text()) == ("3\n<empty>\n", "size\nbig\nsmall\n")


def test_the_meanings_stay_as_they_were_if_the_messages_cannot_be_written(sh, tmp_path):
    (tmp_path / "m.csv").write_text("old")
    sh("egi convert --meanings-out m.csv -o /dev/full", "message,size\n3 7,big\n", status=1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m.csv", "old")]


def test_a_negative_symbol_can_be_dropped(sh):
    assert sh("egi convert --drop -1", "[3, 7, -1]\n[2, -1, -1]\n").stdout == "3 7\n2\n"


@pytest.mark.parametrize("options", ["--where epoch", "--meanings a", "--truncate 0"])
def test_bad_usage(refusal, options):
    assert options.split()[0] in refusal(f"egi convert {options}", "1 2\n", status=2)


@pytest.mark.parametrize("name", FIELD)
def test_real_files_get_to_a_grammar_and_its_evaluation(sh, shared, tmp_path, name):
    source, (options, count) = shared / "corpora" / "field" / name, FIELD[name]
    if name.startswith("egg"):
        pytest.importorskip("torch")
    done = sh(
        f"egi convert {source} {options} -o m.txt && egi parse-ccl m.txt | egi label-bmm"
        " | egi evaluate --induction m.txt --format json"
    )
    result = json.loads(done.stdout)
    assert (result["induction_messages"], result["induction_coverage"]) == (count, 1)
    if name.startswith("egg"):
        assert (tmp_path / "m.txt").read_text() == source.with_suffix(".expected.txt").read_text()


def test_a_real_treebank_can_be_labelled_and_compared(sh, shared):
    gold = shared / "corpora" / "field" / "cgelbank.ptb"
    sh(f"egi label-bmm {gold} --trees-out labelled.trees")
    same = json.loads(sh(f"egi compare {gold} labelled.trees --format json").stdout)
    ccl = sh(f"egi convert {gold} | egi parse-ccl | egi compare {gold} - --format json").stdout
    assert 0 < json.loads(ccl)["f1"] < same["f1"] == 1
