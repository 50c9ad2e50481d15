"""Short names for the inputs of a study, and the folders and groups that follow from them."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from egi_cli.core.corpus import symbol_order
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.files import STANDARD_STREAM


def input_names(files: Sequence[str]) -> list[str]:
    """Each file's stem; or, where those clash, its path below the folder that all of them share.

    >>> input_names(["a/x.txt", "a/y.txt"]), input_names(["runs/1/m.txt", "runs/2/m.txt"])
    (['x', 'y'], ['1/m', '2/m'])
    """
    paths = [Path(os.path.abspath("stdin" if f == STANDARD_STREAM else f)) for f in files]  # noqa: PTH100 (links keep their names)
    shared = os.path.commonpath([path.parent for path in paths])
    below = [path.relative_to(shared) for path in paths]
    for spelling in ([p.stem for p in below], [p.with_suffix("") for p in below], below):
        if len(set(spelling)) == len(files):
            return list(map(str, spelling))
    twice = next(file for file, path in zip(files, paths, strict=True) if paths.count(path) > 1)
    raise EgiError(f"{twice} is named twice; give each file once")


def folder_names(names: Iterable[str]) -> list[str]:
    """A folder name for each that any file system takes, different even where case is ignored.

    >>> folder_names(["1/m", "A", "a", ".."])
    ['1-m', 'A', 'a-2', 'language']
    """
    folders: dict[str, str] = {}
    for name in names:
        folder = stem = re.sub(r"[^\w.]+", "-", name).strip(".-")[-60:] or "language"
        copies = 1
        while folder.casefold() in folders:
            copies += 1
            folder = f"{stem}-{copies}"
        folders[folder.casefold()] = folder
    return list(folders.values())


def group_of(pattern: str, *names: str) -> str:
    """What the pattern finds in the first name that has it: its parenthesised parts, or all of it.

    >>> group_of(r"(V\\d+).*(ccl|diora)", "V6L3s0/ccl")
    'V6 ccl'
    """
    for name in names:
        if found := find(pattern, name):
            return " ".join(filter(None, found.groups() or [found[0]])) or "all"
    raise EgiError(f"the pattern {quote(pattern)} finds no group in the name {quote(names[-1])}")


def natural_order(name: str) -> list[tuple[bool, int, str]]:
    """Sort key that puts `V6` before `V13`."""
    return list(map(symbol_order, re.split(r"(\d+)", name)))


def find(pattern: str, name: str) -> re.Match[str] | None:
    try:
        return re.search(pattern, name)
    except re.error as error:
        raise EgiError(f"{quote(pattern)} is not a regular expression: {error}") from error
