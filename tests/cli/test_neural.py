import json
import subprocess
import sys
import time

import nltk
import pytest

TINY = (
    "egi train-game -V 5 -L 3 --preset small --pretrain-steps 4 --hidden 16 --batch-size 16"
    " --train-images 64 --validation-images 20 --test-images 50 --format json"
)
MESSAGES = "3 1 2 2\n7\n( 1 )\n1 2\n3 1 2 2\nA a 1 2 3\n"


def test_from_a_game_to_a_grammar(sh, tmp_path):
    trained = sh("egi train-game -V 13 -L 5 --preset small --out run --format json")
    result = json.loads(trained.stdout)
    assert result["test_accuracy"] > 0.7  # chance is 0.25
    assert "game epoch 4 (step 400)" in trained.stderr
    grammar = sh(
        "egi extract run --distinct --meanings-out m.csv | tee m.txt | egi parse-diora"
        " | egi label-bmm"
    ).stdout
    messages = (tmp_path / "m.txt").read_text().splitlines()
    header, *meanings = (tmp_path / "m.csv").read_text().splitlines()
    assert header == "shape,colour,size,row,column"
    assert len(set(messages)) == len(messages) == len(meanings) == result["distinct_messages"] > 18
    assert next(nltk.ViterbiParser(nltk.PCFG.fromstring(grammar)).parse(messages[0].split()))


def test_a_killed_run_resumes_and_another_cannot_take_its_folder(sh, refusal, tmp_path):
    train = f"{TINY} --max-steps 200 --patience 99"
    with subprocess.Popen([*train.split(), "--out", "killed"], cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "killed/game.pt").exists():
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -9
    resumed, whole = sh(f"{train} --out killed"), sh(f"{train} --out whole")
    assert "steps of the game done" in resumed.stderr
    assert resumed.stdout.replace("killed", "whole") == whole.stdout
    sh("cmp <(cut -d, -f-7 killed/metrics.csv) <(cut -d, -f-7 whole/metrics.csv)")
    assert "seed 0, not 1" in refusal(f"{train} --out whole --seed 1")


def test_parse_diora_keeps_every_message_and_saves_its_model(sh, tmp_path):
    (tmp_path / "all.txt").write_text(MESSAGES * 5)
    trees = sh("egi parse-diora --embedding-corpus all.txt --model-out m.pt", MESSAGES).stdout
    parsed = [nltk.Tree.fromstring(line) for line in trees.splitlines()]
    assert [len(tree.leaves()) for tree in parsed] == [4, 1, 3, 2, 4, 5]
    assert parsed[-1].leaves() == ["A", "a", "1", "2", "3"]
    assert trees.splitlines()[1] == "(X 7)"
    again = sh("egi parse-diora --model m.pt", MESSAGES + "1 new 2\n")
    assert again.stdout.startswith(trees)
    assert "such as 'new'" in again.stderr


def test_parse_diora_takes_a_vectors_file(sh, tmp_path):
    (tmp_path / "v.txt").write_text("3 2\n1 0.5 1\n2 -1 0\n3 0 1\n")
    done = sh("egi parse-diora --vectors v.txt", MESSAGES)
    assert len(done.stdout.splitlines()) == 6
    assert "5 of 8 symbols" in done.stderr


@pytest.mark.parametrize(
    ("command", "status", "problem"),
    [
        ("egi parse-diora --model m.pt --epochs 2", 2, "--epochs cannot go with --model"),
        ("egi parse-diora --vectors v --embeddings word2vec", 2, "cannot go with --vectors"),
        ("egi parse-diora --learning-rate nan", 2, "not a finite number"),
        ("egi train-game -V 2 -L 2 --out r --cnn-from a --pixels 30", 2, "with --cnn-from"),
        ("egi train-game -V 2 -L 2 --out r --batch-size 3", 1, "at least 4 images"),
        ("egi train-game -V 2 -L 2 --out r --device cuda:99", 1, "no device 'cuda:99'"),
        ("egi extract nowhere", 1, "nowhere: there is no run here"),
    ],
)
def test_refusals(refusal, tmp_path, command, status, problem):
    assert problem in refusal(command, MESSAGES, status)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["train-game -V 2 -L 2 --out r", "extract r", "parse-diora"])
def test_without_torch_there_is_help_and_the_install_line(sh, refusal, command):
    script = "import sys; sys.modules['torch'] = None; from egi_cli.cli.main import main; main()"
    egi = f'{sys.executable} -c "{script}" {command}'
    assert "Examples:" in sh(f"{egi} --help").stdout
    assert "pip install '.[neural]'" in refusal(egi)
