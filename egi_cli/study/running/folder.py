"""Holding a study's folder: one run at a time, and no file replaced that a study did not write."""

import contextlib
import fcntl
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from egi_cli.core.errors import EgiError
from egi_cli.formats.files import write_text

_LOCK = ".egi-study.lock"
_MANIFEST = ".egi-study.json"

_Owned = dict[str, str | None]
"""The study's paths below its folder. A finished file has a digest; a folder or draft has None."""


@contextlib.contextmanager
def hold_folder(out: Path, paths: Sequence[Path]) -> Iterator[None]:
    """Be the only study in `out`, with the right to replace these files and folders in it."""
    names = [path.relative_to(out).as_posix() for path in paths]
    _check_ownership(out, names)  # first without the lock, so that a refusal leaves no trace
    out.mkdir(parents=True, exist_ok=True)
    with (out / _LOCK).open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise EgiError(
                f"{out}: another `egi analyze` is using this folder; wait, or choose another"
            ) from error
        others = {k: v for k, v in _check_ownership(out, names).items() if k not in names}
        _record(out, others | dict.fromkeys(names))
        try:
            yield
        finally:
            _record(out, others | {n: _digest(out / n) for n in names if (out / n).exists()})


def _check_ownership(out: Path, names: list[str]) -> _Owned:
    owned = _read_manifest(out)
    for name in names:
        path = out / name
        in_the_way = any(path.iterdir()) if path.is_dir() else path.exists()
        if in_the_way and name not in owned:
            problem = "it is not from an earlier study"
        elif in_the_way and owned[name] and owned[name] != _digest(path):
            problem = "it was changed after the last study"
        else:
            continue
        raise EgiError(
            f"{path}: {problem}, and this one would overwrite it; move it, or choose another folder"
        )
    return owned


def _read_manifest(out: Path) -> _Owned:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads((out / _MANIFEST).read_bytes()))
    # A study of format 1 has no manifest, but its steps left stamps and its summary a signature.
    runs = {stamp.parent for stamp in out.glob("runs/*/.*.stamp")}
    names = [run.relative_to(out).as_posix() for run in runs]
    with contextlib.suppress(OSError):
        if runs and b'"signature": "egi ' in (out / "summary.json").read_bytes():
            names += [
                "report.html",
                "results.csv",
                "group-statistics.csv",
                "summary.json",
                "figures",
            ]
    return dict.fromkeys(names)


def _record(out: Path, owned: _Owned) -> None:
    write_text([json.dumps(owned, indent=2, sort_keys=True), "\n"], out / _MANIFEST)


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
