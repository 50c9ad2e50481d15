"""Reading whole inputs and writing whole outputs. `-` is standard input or output."""

import contextlib
import io
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from egi_cli.core.errors import EgiError

FileName = str | os.PathLike[str]
STANDARD_STREAM = "-"
BYTE_ORDER_MARK = "\ufeff"


class Text(NamedTuple):
    """A file's name for error messages, and its lines without their endings."""

    name: str
    lines: list[str]


class Changes:
    """Outputs that wait to appear together: for each path its draft, or None to remove it."""

    def __init__(self) -> None:
        self.drafts: dict[Path, Path | None] = {}
        self.standard_output = io.BytesIO()

    def remove(self, path: Path) -> None:
        if path.is_file():
            self.drafts[path] = None

    def commit(self) -> None:
        """Move all old files aside before any new one in, so that no kill leaves them mixed."""
        aside = {path: _draft_of(path) for path in self.drafts if path.exists()}
        if len(self.drafts) == 1 and all(self.drafts.values()):
            aside = {}  # one rename is atomic
        moves = [*aside.items(), *((d, path) for path, d in self.drafts.items() if d)]
        with contextlib.ExitStack() as undo:
            for source, target in moves:
                source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
        for old in aside.values():
            old.unlink()


_CHANGES: ContextVar[Changes | None] = ContextVar("changes", default=None)


def display_name(source: FileName) -> str:
    return "<stdin>" if os.fspath(source) == STANDARD_STREAM else os.fspath(source)


def read_blocks(source: FileName) -> Iterator[bytes]:
    """A file's bytes a few megabytes at a time, for readers that may refuse it before its end."""
    piped = os.fspath(source) == STANDARD_STREAM
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if piped else Path(source).open("rb") as file:
            yield from iter(lambda: file.read(1 << 22), b"")
    except OSError as error:
        raise EgiError(f"{display_name(source)}: cannot read it: {error.strerror}") from error


def read_bytes(source: FileName) -> bytes:
    return b"".join(read_blocks(source))


def decode(data: bytes, name: str) -> Text:
    """UTF-8, with or without a byte-order mark, and with any line ending."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EgiError(f"{name}:{line}: this is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise EgiError(f"{name}: this is not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    # Files joined by `cat` bring their byte-order marks along.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n" + BYTE_ORDER_MARK, "\n")
    return Text(name, text.split("\n"))


def read_text(source: FileName) -> Text:
    return decode(read_bytes(source), display_name(source))


def version_line(kind: str, version: int) -> str:
    """The first line of a text format of egi's own."""
    return f"# egi {kind}, format {version}"


def has_version_line(name: str, line: str, kind: str, newest: int) -> bool:
    """Whether this is the `version_line` of that kind of file. A later version is refused."""
    found = re.fullmatch(rf"# egi {kind}, format ([0-9]{{1,9}})", line.strip())
    if found and int(found[1]) > newest:
        raise EgiError(f"{name}:1: {kind} format {found[1]} needs a newer egi; upgrade it")
    return bool(found)


@contextlib.contextmanager
def atomic_output(target: FileName) -> Iterator[BinaryIO]:
    """A stream whose bytes appear under the name `target` all together or not at all."""
    path = Path(target)
    try:
        if os.fspath(target) == STANDARD_STREAM and (changes := _CHANGES.get()):
            yield changes.standard_output
        elif os.fspath(target) == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif _is_stream(path):
            with path.open("ab") as stream:
                yield stream
        else:
            yield from _replace(path.resolve())
    except OSError as error:
        name = "<stdout>" if os.fspath(target) == STANDARD_STREAM else target
        raise EgiError(f"{name}: cannot write it: {error.strerror}") from error


@contextlib.contextmanager
def all_or_none() -> Iterator[Changes]:
    """Hold back the atomic outputs of the block, and let them appear only if all are written."""
    changes = Changes()
    token = _CHANGES.set(changes)
    try:
        yield changes
        changes.commit()
    finally:
        _CHANGES.reset(token)
        for draft in filter(None, changes.drafts.values()):
            draft.unlink(missing_ok=True)
    if changes.standard_output.tell():
        with atomic_output(STANDARD_STREAM) as stream:
            stream.write(changes.standard_output.getbuffer())


def write_text(chunks: Iterable[str], target: FileName) -> None:
    """Write text as UTF-8, atomically."""
    with atomic_output(target) as stream:
        for chunk in chunks:
            stream.write(chunk.encode(errors="backslashreplace"))


def _is_stream(path: Path) -> bool:
    """Whether this is a device, a pipe or an open descriptor, which cannot be replaced."""
    descriptor = str(path).startswith(("/dev/fd/", "/dev/stdout", "/dev/stderr"))
    return descriptor or (path.exists() and not path.is_file())


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.part")


def _replace(path: Path) -> Iterator[BinaryIO]:
    pending, draft = _CHANGES.get(), _draft_of(path)
    if pending:
        pending.drafts[path] = draft
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        if not pending:
            draft.replace(path)
    finally:
        if not pending:
            draft.unlink(missing_ok=True)
