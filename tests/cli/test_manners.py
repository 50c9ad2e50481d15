"""The Unix manners of the main pipe, in real processes."""

import os
import pty
import signal
import subprocess

import nltk
import pytest

from benchmarks import corpora
from egi_cli.formats.messages import write_messages

MESSAGES = "a b\nc b\na b d\nc b d\n"
TREES = "(X a b)\n(X c b)\n(X (X a b) d)\n(X (X c b) d)\n"


@pytest.fixture
def large(tmp_path):
    write_messages(corpora.language(40_000)[0], tmp_path / "large.txt")


def test_the_pipe(sh, tmp_path):
    assert sh("egi parse-ccl", MESSAGES).stdout == TREES
    grammar = sh("egi parse-ccl - | egi label-bmm --trees-out t", MESSAGES).stdout
    assert grammar.startswith("# egi grammar, format 1\n")
    assert str(nltk.PCFG.fromstring(grammar).start()) == "TOP"
    trees = map(nltk.Tree.fromstring, (tmp_path / "t").read_text().splitlines())
    assert [" ".join(tree.leaves()) for tree in trees] == MESSAGES.splitlines()


def test_learn_and_stop_marks(sh, tmp_path):
    (tmp_path / "m").write_text(MESSAGES)
    assert sh("egi parse-ccl --learn m --stop-marks '. !'", "c b d !\n").stdout == "(X (X c b) d)\n"


def test_output_is_utf8_in_any_locale(sh):
    done = sh("LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0 egi parse-ccl", "猫 é\n")
    assert done.stdout == "(X 猫 é)\n"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "<stdin>: there are no trees"),
        ("(X a b)\n(X (X a b)\n(X c)\n", "<stdin>:2: unbalanced"),
        ("(X a b))\n", "<stdin>:1: unbalanced"),
        ("TOP -> 'a' [1.0]\n", "grammar"),
        (MESSAGES, "parse-ccl"),
    ],
)
def test_bad_input_is_one_line_and_no_file(refusal, tmp_path, text, problem):
    (tmp_path / "old").write_text("kept")
    assert problem in refusal("egi label-bmm -o old --trees-out new", text)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "kept")]


@pytest.mark.parametrize(
    ("command", "status", "problem"),
    [
        ("egi parse-ccl missing.txt", 1, "missing.txt"),
        ("egi parse-ccl -o missing/out", 1, "folder does not exist"),
        ("egi parse-ccl <&-", 1, "no messages"),
        ("egi parse-ccl >&-", 1, "cannot write"),
        ("egi parse-ccl --learn -", 2, "standard input"),
        ("egi label-bmm -o x --trees-out ./x", 2, "same place"),
        ("egi label-bmm --search worst", 2, "--search"),
        ("egi parse-cll", 2, "parse-cll"),
    ],
)
def test_bad_usage(refusal, command, status, problem):
    assert problem in refusal(command, MESSAGES, status)


def test_quiet_under_head(sh, large):
    sh("egi parse-ccl", MESSAGES)
    done = sh("egi parse-ccl large.txt | head -1", status=141)
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_the_first_run_says_why_it_is_slow(sh):
    runs = [sh("NUMBA_CACHE_DIR=cache egi parse-ccl", MESSAGES).stderr for _ in range(2)]
    assert runs[0].count("\n") == 1
    assert "compiling" in runs[0]
    assert runs[1] == ""


def test_progress_on_a_terminal_and_ctrl_c(sh, tmp_path, large):
    sh("egi parse-ccl large.txt -o trees")
    screen, terminal = pty.openpty()
    command = ["egi", "label-bmm", "trees", "-o", "out"]
    process = subprocess.Popen(
        command, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    while b"labels" not in shown:
        shown += os.read(screen, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["large.txt", "trees"]
    os.close(screen)


def test_ctrl_c_while_waiting_for_input():
    process = subprocess.Popen(["egi", "parse-ccl"], stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdin.write(b"a b\n" * 100_000)  # more than a pipe holds, so it has begun to read
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.wait(timeout=60), process.communicate()[1].strip()) == (130, b"")


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "rich", "numba", "torch"}),
        ("parse-branching --shape left", {"numba", "rich", "scipy", "nltk"}),
        ("parse-ccl", {"rich", "nltk", "torch", "matplotlib", "scipy.stats"}),
    ],
)
def test_imports_only_what_it_needs(sh, command, unwanted):
    sh(f"egi {command}", MESSAGES)
    log = sh(f"python -X importtime -m egi_cli {command}", MESSAGES).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_sample_writes_only_its_messages_unless_they_would_be_misread(sh):
    assert sh("egi sample -n 2", "TOP -> 'yes' [1.0]").stdout == "yes\nyes\n"
    assert sh("egi sample -n 1 | egi parse-ccl", "TOP -> '3.0' '7' [1.0]").stdout == "(X 3.0 7)\n"


@pytest.mark.parametrize(
    "command",
    [
        "induce m.txt --effort 0.1 --trees-out old",
        "label-bmm <(egi parse-branching m.txt) --trees-out old",
        "segment m.txt --model-out old",
        "lexicon m.txt m.csv --model-out old",
    ],
)
def test_no_output_is_replaced_unless_all_are(sh, tmp_path, command):
    files = {"m.txt": "a b\na c\n", "m.csv": "size\nbig\nsmall\n", "old": "old"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert "cannot write" in sh(f"egi {command} -o /dev/full", status=1).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
