"""Timing whole processes, and the two kinds of case that the modules of `cases/` list.

A module's `SWEEPS` time a command at two sizes; its `TARGETS` are functions that take a `Bench`
and yield `Check`s.
"""

import functools
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
REFERENCE = Path(os.environ.get("EGI_REFERENCE", ROOT.parent / "shared"))
_STATED_YARDSTICK = 0.21  # seconds, on the machine where the stated times were taken

# A small process in between, since a child's peak memory starts from its parent's.
_TIMER = """
import resource, subprocess, sys, time
shell, began = ["bash", "-o", "pipefail", "-c", sys.argv[1]], time.perf_counter()
subprocess.run(shell, stdout=open("stdout", "w"), stderr=open("stderr", "w"), check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Skipped(Exception):
    """A case cannot run here; the text says why."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0.0


class Check(NamedTuple):
    """Met when `baseline / timing.seconds >= ratio`, within the memory limit."""

    job: str
    timing: Timing
    against: str  # what the baseline is: a peer, the original program, or "budget"
    baseline: float  # seconds
    ratio: float = 1.0
    max_megabytes: float = float("inf")


@dataclass(frozen=True)
class Sweep:
    """One command, timed at `size` and at ten times `size`.

    The folder holds `m.txt` (`size` generated messages), `meanings.csv`, `m.trees` and `g.pcfg`,
    and whatever `prepare` adds. `{size}` is replaced in all three texts.
    """

    name: str
    command: str  # a shell line
    api: str  # Python that does the same job, with `egi_cli` imported as `egi`
    size: int = 10_000
    prepare: str = ""  # a shell line, not timed


@dataclass(frozen=True)
class Bench:
    """Runs commands in a scratch folder."""

    folder: Path

    def run(self, command: str, threads: int | None = None) -> Timing:
        """Run a shell line once. The memory is that of its largest process."""
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        if threads:
            env["OMP_NUM_THREADS"] = str(threads)
        timer = [sys.executable, "-S", "-c", _TIMER, command]
        done = subprocess.run(timer, cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {(self.folder / 'stderr').read_text()}")
        return Timing(*map(float, done.stdout.split()))

    def time(self, command: str, threads: int | None = None) -> Timing:
        """The best of three runs, or of as many as start within ten seconds."""
        timings = [self.run(command, threads)]
        while len(timings) < 3 and sum(timing.seconds for timing in timings) < 10:
            timings.append(self.run(command, threads))
        return min(timings)

    def time_python(self, statement: str, setup: str = "", threads: int | None = None) -> Timing:
        """Time a statement in a fresh interpreter, after one untimed run of it."""
        (self.folder / "timed.py").write_text(
            f"import time\nimport egi_cli as egi\n{setup}\n{statement}\n"
            f"_began = time.perf_counter()\n{statement}\nprint(time.perf_counter() - _began)\n"
        )
        memory = self.run(f"PYTHONPATH={ROOT} {sys.executable} timed.py", threads).megabytes
        return Timing(float((self.folder / "stdout").read_text().split()[-1]), memory)


def reference(name: str) -> Path:
    """An outside corpus or result; skips the case when it is absent."""
    if not (REFERENCE / name).exists():
        raise Skipped(f"needs {name} under EGI_REFERENCE")
    return REFERENCE / name


def stated(seconds: float) -> float:
    """A stated time or budget, rescaled to this machine where the yardstick is at hand."""
    return seconds * _slowness()


@functools.cache
def _slowness() -> float:
    yardstick = REFERENCE / "tools" / "yardstick.py"
    if not yardstick.exists():
        return 1.0
    return float(subprocess.check_output([sys.executable, yardstick])) / _STATED_YARDSTICK
