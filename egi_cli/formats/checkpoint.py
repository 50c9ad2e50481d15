"""Saved models: torch files that hold only tensors and plain values, under a kind and a version."""

import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from egi_cli.core.errors import EgiError
from egi_cli.core.extras import require_torch
from egi_cli.formats.archives import verify_archive
from egi_cli.formats.files import STANDARD_STREAM, FileName, atomic_output, display_name, read_bytes

VERSION = 1


def wrap(content: Mapping[str, Any], kind: str) -> dict[str, Any]:
    """Mark what is about to be saved with its kind and the format's version."""
    return {"format": f"egi {kind}", "version": VERSION, **content}


def unwrap(saved: object, kind: str, source: FileName) -> dict[str, Any]:
    """Check and remove the marks of `wrap`."""
    name = display_name(source)
    if not isinstance(saved, dict) or saved.pop("format", None) != f"egi {kind}":
        raise EgiError(f"{name}: this is not a {kind} saved by egi, or it is damaged")
    if saved.pop("version", None) not in range(1, VERSION + 1):
        raise EgiError(f"{name}: a later release of egi saved this {kind}; upgrade to read it")
    return saved


def write_checkpoint(content: Mapping[str, Any], kind: str, target: FileName) -> None:
    """Save tensors and plain values, atomically."""
    data = io.BytesIO()  # torch would turn a failed write into an error of its own
    torch.save(wrap(content, kind), data)
    with atomic_output(target) as stream:
        stream.write(data.getbuffer())


def read_checkpoint(source: FileName, kind: str) -> dict[str, Any]:
    """Load a checkpoint onto the CPU. Damage and pickled objects, which could run, are refused."""
    path = Path(source)
    # Mapping a file skips the tensors that are not used, such as the optimizer's.
    mapped = os.fspath(source) != STANDARD_STREAM and path.is_file() and os.access(path, os.R_OK)
    data = path if mapped else io.BytesIO(read_bytes(source))
    require_torch(f"{display_name(source)}: reading this")
    verify_archive(data, display_name(source))
    if isinstance(data, io.BytesIO):
        data.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(data, map_location="cpu", weights_only=True, mmap=mapped)
    except Exception:  # torch raises a different type for almost every kind of wrong file
        saved = None
    return unwrap(saved, kind, source)
