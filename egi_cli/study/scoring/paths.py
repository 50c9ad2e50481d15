"""The files of a sweep, and the columns that their paths give."""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.epochs import SavedEpochs
from egi_cli.study import columns
from egi_cli.study.names import find, natural_order

_INTERACTION = re.compile(r"interaction_gpu(\d+)(?:\.\w+)*")
_LAYOUT = re.compile(
    r"(?:(?P<run>.*?)/)??(?:interactions/)?(?:(?P<split>train|validation|test)/)?"
    rf"epoch[-_=]?(?P<epoch>\d+)(?:(?:\.[A-Za-z]\w*)*|/{_INTERACTION.pattern})"
)
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


def files_in(path: str) -> list[str]:
    """A file itself, or all that EGG and `train-game --save-messages` saved below a folder."""
    if not Path(path).is_dir():
        return [path]
    if files := sorted(_walk(path), key=natural_order):
        return files
    raise EgiError(
        f"{path}: this folder holds no interactions of EGG and no epochs of"
        " `train-game --save-messages`; name its files instead"
    )


def path_columns(
    files: Iterable[str], fields: str | None, taken: Collection[str]
) -> list[dict[str, Any]]:
    """For each file, its name, its run, split and epoch, and the named groups of `fields`.

    >>> (row,) = path_columns(["V8/interactions/train/epoch_5/interaction_gpu0"], "V(?P<v>.)", ())
    >>> list(row.values())[1:]
    ['V8', 'train', 5, 8]
    """
    rows = [{columns.NAME: file} | _place(file) | _fields(file, fields, taken) for file in files]
    if not any(row.get(columns.GPU) for row in rows):
        for row in rows:
            row.pop(columns.GPU, None)
    return rows


def _walk(folder: str) -> Iterator[str]:
    """Links are followed, but no folder is read twice."""

    def refuse(error: OSError) -> None:
        raise EgiError(f"{error.filename}: cannot read it: {error.strerror}") from error

    seen = set()
    for parent, below, names in os.walk(folder, onerror=refuse, followlinks=True):
        below[:] = sorted(name for name in below if not name.startswith("."))
        if (real := Path(parent).resolve()) in seen:
            below.clear()
            continue
        seen.add(real)
        for file in (Path(parent, name) for name in names):
            if _INTERACTION.fullmatch(file.name) or SavedEpochs(real).epoch_of(file) is not None:
                yield file.as_posix()


def _place(file: str) -> dict[str, Any]:
    if not (found := _LAYOUT.fullmatch(file)):
        return {}
    run, split, epoch, gpu = found.groups()
    place = {
        columns.RUN: run or ".",
        columns.SPLIT: split,
        columns.EPOCH: int(epoch),
        columns.GPU: gpu and int(gpu),
    }
    return {column: value for column, value in place.items() if value is not None}


def _fields(file: str, pattern: str | None, taken: Collection[str]) -> dict[str, Any]:
    if pattern is None:
        return {}
    if not (found := find(pattern, file)):
        raise EgiError(f"the pattern {quote(pattern)} of the fields is not found in {file}")
    if not found.groupdict():
        raise EgiError(f"the pattern {quote(pattern)} names no field; write one as (?P<seed>\\d+)")
    for field in found.groupdict():
        if field.casefold() in (columns.NAME, columns.INPUT, *taken):
            raise EgiError(f"the name {quote(field)} is taken; call that field something else")
    return {field: _value(text) for field, text in found.groupdict().items()}


def _value(text: str | None) -> str | float | None:
    if not text or not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return text or None
    return int(text) if text.lstrip("-").isdecimal() else float(text)
