import csv
import json
from pathlib import Path

import pytest

from benchmarks import planted
from egi_cli import lexicon, read_lexicon, translate, write_lexicon, write_meanings, write_messages
from egi_cli.core.errors import EgiError

FORMAT_1 = Path(__file__).parent.parent / "formats/lexicon-1.txt"


@pytest.fixture
def files(tmp_path):
    seen, unseen = planted.plant(planted.with_defaults, 300, (3, 3, 3), seed=5).hold_out()
    for name, (corpus, meanings) in ("seen", seen), ("new", unseen):
        write_messages(corpus, tmp_path / f"{name}.txt")
        write_meanings(meanings, tmp_path / f"{name}.csv")
    return tmp_path


def test_a_lexicon_translates_in_both_directions(sh, files):
    outputs = "--model-out model --gloss-out gloss --words-out words"
    table = sh(f"egi lexicon - seen.csv {outputs} < seen.txt").stdout
    assert "7, of which 7 are reliable" in table
    assert "fixed: a0, a1, a2" in table
    assert table.count("Usually unsaid: v0.") == 2
    sh("egi translate model < new.txt | cmp - new.csv")
    sh("egi translate model --meanings new.csv | cmp - new.txt")
    sh("egi segment --undo words | cmp - seen.txt")
    blocks = [block.split("\n") for block in (files / "gloss").read_text().split("\n\n")[:-1]]
    for (forms, meanings), message in zip(blocks, (files / "seen.txt").open(), strict=True):
        assert forms.replace("∅", "").split() == message.split()
        assert "∅" not in forms or meanings[forms.index("∅") :].endswith("=v0")

    done = sh("egi translate model", "? ?\n" + (files / "new.txt").read_text())
    assert done.stdout.splitlines()[1].startswith(",")
    assert "1 of " in done.stderr
    done = sh("egi translate model --meanings -", "a2,a1,a0\nv0,v0,v9\n")
    assert (done.stdout, "1 of 1 meanings cannot be said" in done.stderr) == ("<empty>\n", True)


def test_json_csv_and_refusals(sh, refusal, files):
    entries = json.loads(sh("egi lexicon seen.txt seen.csv --format json").stdout)["entries"]
    rows = csv.DictReader(sh("egi lexicon seen.txt seen.csv --format csv").stdout.splitlines())
    assert [(row["form"].split(), json.loads(row["meaning"])) for row in rows] == [
        (entry["form"], entry["meaning"]) for entry in entries
    ]
    assert "5 messages" in refusal("egi lexicon <(head -n 5 seen.txt) seen.csv")
    assert "no attribute 'z'" in refusal("egi lexicon seen.txt seen.csv --numeric z")
    assert "not a lexicon" in refusal("egi translate seen.txt new.txt")
    sh("egi translate model new.txt --meanings new.csv", status=2)


def test_format_1_opens():
    found = read_lexicon(FORMAT_1)
    assert list(translate(found, meanings={"colour": ["red"], "size": [0.7]})) == [("r", "b", "b")]


def test_any_text_survives_the_model_file(tmp_path):
    meanings = {'é "x"\u2028': ["=1", "a\nb", "=1", "a\nb"], "n": ["\\", "\\", "#", "#"]}
    found = lexicon(["_ 猫", "% 猫", "_ {", "% {"], meanings)
    write_lexicon(found, tmp_path / "model")
    assert read_lexicon(tmp_path / "model") == found


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("format 1", "format 2", "newer egi"),
        ('"entries": 4', '"entries": 5', "cut short"),
        ('"form": ["r"]', '"form": ["q"]', "'q' is not listed"),
        ('"form": ["r"]', '"form": []', "'form' is missing"),
        ('"colour": "red"', '"colour": "pink"', "not listed"),
        ('"count": 10', '"count": -1', "'count' is missing"),
        ("[0.5]", "[NaN]", "'cuts' is missing"),
        ('{"name"', '["name"', "not a JSON object"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, old, new, problem):
    (tmp_path / "model").write_text(FORMAT_1.read_text().replace(old, new))
    with pytest.raises(EgiError, match=problem):
        read_lexicon(tmp_path / "model")


def test_columns_of_meanings_match_in_any_case(sh, tmp_path):
    (tmp_path / "m.csv").write_text("size,shape\n" + "big,o\nbig,x\nsmall,o\nsmall,x\n" * 10)
    sh("egi lexicon - m.csv --model-out model", "1 3\n1 4\n2 3\n2 4\n" * 10)
    assert sh("egi translate model --meanings -", "SHAPE,Size\nx,big\n").stdout == "1 4\n"
