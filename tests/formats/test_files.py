"""Output appears whole or not at all, whatever goes wrong."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from egi_cli.core.errors import EgiError
from egi_cli.formats.files import read_bytes, write_text

MANY = "yes 1 2 3 | head -n 100000 > many.txt;"
WRITE_HALF = """
import sys
from egi_cli.formats.files import atomic_output
with atomic_output("out") as stream:
    stream.write(b"half")
    stream.flush()
    print("writing", flush=True)
    sys.stdin.read()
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


def test_a_file_can_replace_itself(sh):
    assert sh("echo 3,7 > m; egi convert m -o m; cat m").stdout == "3 7\n"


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
