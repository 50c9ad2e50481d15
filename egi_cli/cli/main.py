"""The process: signals, one-line errors and exit codes.

0 is success, 1 bad data or a failed run, 2 bad usage and 130 Ctrl-C. A closed pipe ends the
process quietly by SIGPIPE, which shells show as 141.
"""

import contextlib
import gc
import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

import click

from egi_cli.cli.group import egi
from egi_cli.core.errors import EgiError
from egi_cli.core.memory import share_freed_memory

_INTERRUPTED = 130
_SECONDS_TO_UNWIND = 0.5


def main() -> NoReturn:
    _stand_in_for_closed_streams()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    share_freed_memory()
    _watch_for_interrupt()
    gc.set_threshold(200_000)  # imports and readers make many objects and few cycles
    remarks = logging.getLogger("egi_cli")
    remarks.addHandler(_RemarkHandler())
    remarks.setLevel(logging.INFO)
    remarks.propagate = False
    _exit(_run())


def _run() -> int:
    try:
        status = egi.main(prog_name="egi", standalone_mode=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "egi"
        _say(f"error: {error.format_message()} (see `{command} --help`)")
        return error.exit_code
    except (EgiError, OSError, click.ClickException) as error:
        _say(f"error: {error}")
        return 1
    except MemoryError:
        _say("error: out of memory; try fewer or shorter messages")
        return 1
    return int(status or 0)


def _say(text: str) -> None:
    """One line on standard error, under the name of the command."""
    command = [word for word in sys.argv[1:2] if word in egi.list_commands(click.Context(egi))]
    sys.stderr.write(f"{' '.join(['egi', *command])}: {' '.join(text.split())}\n")


class _RemarkHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


def _stand_in_for_closed_streams() -> None:
    """A closed input is empty, a closed output fails, and closed errors are dropped."""
    streams = (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def _watch_for_interrupt() -> None:
    """End the process soon after Ctrl-C even while it is in a kernel or in the compiler."""
    heard, announce = os.pipe()
    os.set_blocking(announce, False)
    signal.set_wakeup_fd(announce)

    def watch() -> None:
        while os.read(heard, 1)[0] != signal.SIGINT:
            pass
        time.sleep(_SECONDS_TO_UNWIND)
        if os.isatty(2):
            os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


def _exit(status: int) -> NoReturn:
    """Leave without tearing the interpreter down, which is slow once Numba or torch is loaded."""
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)
