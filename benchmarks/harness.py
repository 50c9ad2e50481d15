"""Timing whole processes, and the two kinds of case that the modules of `cases/` list.

A module's `SWEEPS` time a command at two sizes; its `TARGETS` are functions that take a `Bench`
and yield `Check`s and `Growth`s. Every module there is found, and may have either list.
"""

import math
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
REFERENCE = Path(os.environ.get("EGI_REFERENCE", ROOT.parent / "shared"))
_SLOWNESS = float(os.environ.get("EGI_SLOWNESS", "1"))

_LONG = 10  # seconds, after which a job is not repeated
_SAME_RUN, _EARLIER = "in the same run", "once, in an earlier run"
PROGRAMS = {
    "CSAR": _EARLIER,
    "EGG": f"CPU time, {_EARLIER}",
    "emlangkit": _SAME_RUN,
    "NLTK": _SAME_RUN,
    "original DIORA": f"CPU time, extrapolated from batches, {_EARLIER}",
    "original": _EARLIER,
    "torch-struct": _SAME_RUN,
}
"""The programs that a ratio may be taken against, and how each is timed."""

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
    """Met when the job takes at most `baseline / ratio` seconds, within the memory limit.

    If `against` starts with one of `PROGRAMS`, the job is shown with its ratio to that program; add
    ", extrapolated" where the program did only part of the job. Anything else, such as "budget",
    is a limit of our own, and is shown as seconds. A `ratio` of 0 sets no target.
    """

    job: str
    timing: Timing
    against: str
    baseline: float  # seconds
    ratio: float = 1.0
    max_megabytes: float = math.inf

    @property
    def method(self) -> str | None:
        """How the other program was timed; None if there is none."""
        return next((how for name, how in PROGRAMS.items() if self.against.startswith(name)), None)

    @property
    def max_seconds(self) -> float:
        return self.baseline / self.ratio if self.ratio else math.inf

    @property
    def met(self) -> bool:
        seconds, megabytes = self.timing
        return seconds <= self.max_seconds and megabytes <= self.max_megabytes


class Growth(NamedTuple):
    """Met when the job takes at most `limit` times as long as on a smaller input.

    `job` names both sizes.
    """

    job: str
    timing: Timing
    smaller: Timing
    limit: float
    max_megabytes: float = math.inf

    @property
    def factor(self) -> float:
        return self.timing.seconds / self.smaller.seconds

    @property
    def met(self) -> bool:
        return self.factor <= self.limit and self.timing.megabytes <= self.max_megabytes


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
        while len(timings) < 3 and sum(timing.seconds for timing in timings) < _LONG:
            timings.append(self.run(command, threads))
        return min(timings)

    def time_python(self, statement: str, setup: str = "", threads: int | None = None) -> Timing:
        """Time a statement in a fresh interpreter: its second run, unless the first is long."""
        timed = f"_began = time.perf_counter()\n{statement}\n_took = time.perf_counter() - _began\n"
        again = f"if _took < {_LONG}:\n{textwrap.indent(timed, '    ')}"
        script = f"import time\nimport egi_cli as egi\n{setup}\n{timed}{again}print(_took)\n"
        (self.folder / "timed.py").write_text(script)
        memory = self.run(f"PYTHONPATH={ROOT} {sys.executable} timed.py", threads).megabytes
        return Timing(float((self.folder / "stdout").read_text().split()[-1]), memory)


def reference(name: str) -> Path:
    """An outside corpus or result; skips the case when it is absent."""
    if not (REFERENCE / name).exists():
        raise Skipped(f"needs {name} under EGI_REFERENCE")
    return REFERENCE / name


def stated(seconds: float) -> float:
    """A time or budget that was stated for another machine, scaled to this one."""
    return seconds * _SLOWNESS
