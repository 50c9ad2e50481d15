"""Fixtures for all tests."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside corpora and reference results, which the project does not ship."""
    folder = Path(os.environ.get("EGI_REFERENCE", ROOT.parent / "shared"))
    if not (folder / "reference").is_dir():
        pytest.skip("set EGI_REFERENCE to a folder with the reference corpora")
    return folder


@pytest.fixture
def sh(tmp_path):
    """Run a bash command line in `tmp_path`, with pipefail, and check its exit status."""

    def run(command, stdin="", status=0):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            input=stdin,
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def refusal(sh):
    """Run a command that must fail with one line and no output; return that line."""

    def run(command, stdin="", status=1):
        done = sh(command, stdin, status)
        lines = [line for line in done.stderr.splitlines() if "compiling" not in line]
        assert done.stdout == ""
        assert len(lines) == 1, done.stderr
        return lines[0]

    return run
