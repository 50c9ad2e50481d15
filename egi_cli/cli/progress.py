"""A progress bar on standard error, when that is a terminal and the job is not over at once."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from egi_cli.core.progress import Progress, silent

if TYPE_CHECKING:
    import rich.progress

_PATIENCE_SECONDS = 0.3


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback for the library that draws one bar, which vanishes when the block ends."""
    if not sys.stderr.isatty():
        yield silent
        return
    began = time.monotonic()
    bar: rich.progress.Progress | None = None

    def report(activity: str, done: float, total: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - began > _PATIENCE_SECONDS:
            bar = _start_bar()
        if bar is not None:
            task = bar.tasks[0]
            task.finished_time = None  # or the clock stays stopped once one activity is complete
            bar.update(task.id, description=activity, completed=done, total=total)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()


def _start_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
