"""Output appears whole or not at all, whatever goes wrong."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from egi_cli.core.errors import EgiError
from egi_cli.formats.files import all_or_none, read_bytes, write_text

MANY = "yes 1 2 3 | head -n 100000 > many.txt;"
WRITE_HALF = """
import time
from egi_cli.formats.files import atomic_output
with atomic_output("out") as stream:
    stream.write(b"half")
    stream.flush()
    print("writing", flush=True)
    while True: time.sleep(0.01)
"""


@pytest.mark.parametrize("old", [None, "old\n"])
def test_a_write_that_runs_out_of_room_changes_nothing(sh, tmp_path, old):
    if old:
        (tmp_path / "out").write_text(old)
    done = sh(f"{MANY} ulimit -f 100; egi convert many.txt -o out", status=1)
    assert "out: cannot write it" in done.stderr.splitlines()[-1]
    left = {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != "many.txt"}
    assert left == ({"out": old} if old else {})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("target", ["-o /dev/full", "> /dev/full"])
def test_a_full_device_is_an_error(sh, target):
    done = sh(f"egi convert {target}", "1 2\n", status=1)
    assert "No space left" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_in_mid_write_leaves_the_old_file(tmp_path, number):
    (tmp_path / "out").write_text("old")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", WRITE_HALF], cwd=tmp_path, **pipes) as writer:
        assert writer.stdout.readline() == b"writing\n"
        writer.send_signal(number)
        assert writer.wait(60) != 0
    assert (tmp_path / "out").read_text() == "old"


def test_a_closed_pipe_is_quiet_and_leaves_the_second_output_whole(sh, tmp_path):
    (tmp_path / "t.csv").write_text("message,size\n" + "1 2 3,big\n" * 100_000)
    done = sh("egi convert t.csv --meanings-out m.csv | head -n 1", status=141)
    assert (done.stdout, "error" in done.stderr) == ("1 2 3\n", False)
    assert (tmp_path / "m.csv").read_text() == "size\n" + "big\n" * 100_000


def test_bad_input_leaves_the_old_output(sh, refusal, tmp_path):
    (tmp_path / "out").write_text("old")
    assert "no messages" in refusal("egi convert -o out")
    assert (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize(
    "command",
    [
        "convert m -o m",
        "convert -o ./link m",
        "convert m --meanings-out m",
        "parse-ccl -o m < m",
        "parse-branching m >> m",
        "split parts/induction.txt --out parts",
    ],
)
def test_an_output_that_is_also_an_input_is_refused(sh, refusal, tmp_path, command):
    sh("printf '3,7\\n2\\n' > m; ln -s m link; mkdir parts; ln m parts/induction.txt")
    assert "would be overwritten" in refusal(f"egi {command}", status=2)
    assert (tmp_path / "m").read_text() == "3,7\n2\n"


def test_a_failed_split_leaves_the_earlier_one_whole(sh, tmp_path):
    sh("seq 20 > m; (echo x; seq 20) > c; egi split m --meanings c --out parts")
    sh("ln -sf /dev/full parts/held-out.txt")
    files = [path for path in (tmp_path / "parts").iterdir() if path.is_file()]
    before = list(map(Path.read_text, files))
    sh("egi split m --seed 1 --out parts", status=1)
    assert list(map(Path.read_text, files)) == before
    assert len(list((tmp_path / "parts").iterdir())) == 4


def test_a_failed_rename_puts_the_old_files_back(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_text("old")
    with pytest.raises(FileNotFoundError), all_or_none() as changes:
        for path in paths:
            write_text(["new"], path)
        changes.drafts[paths[1]].unlink()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(["new"], link)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file"), (".", "directory")])
def test_unreadable_files(tmp_path, name, cause):
    with pytest.raises(EgiError, match=f"cannot read it: .*{cause}"):
        read_bytes(tmp_path / name)
