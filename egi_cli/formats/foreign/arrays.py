"""NumPy's and torch's files, EGG's among them. Nothing in a file is ever run."""

import io
import warnings
import zipfile
from collections import defaultdict
from typing import Any

import numpy as np

from egi_cli.core.errors import EgiError
from egi_cli.core.extras import require
from egi_cli.formats.doubts import Kind
from egi_cli.formats.foreign.records import tabulate
from egi_cli.formats.foreign.table import Table

_EGG_CLASS = "egg.core.interaction.Interaction"
_EGG_END_SYMBOL = "0"


class _Interaction:
    """Stands in for EGG's class, which only holds tensors, so that EGG need not be installed."""


def parse_arrays(data: bytes, name: str, kind: Kind) -> Table:
    members = _members(data, name) if kind is Kind.ZIP else []
    if kind is Kind.NPY or (members and all(member.endswith(".npy") for member in members)):
        return tabulate(name, "NumPy's format", _load_numpy(data, name))
    if kind is not Kind.PICKLE and not any(member.endswith("data.pkl") for member in members):
        raise EgiError(
            f"{name}: this archive is not from NumPy, torch or EGG;"
            " unpack it, or if it is a spreadsheet, save it as CSV"
        )
    saved = _load_torch(data, name)
    if not isinstance(saved, _Interaction):
        return tabulate(name, "torch's format", _plain(saved))
    fields = _plain(vars(saved))
    message = fields.get("message")
    if not isinstance(message, np.ndarray):
        raise EgiError(f"{name}: EGG saved no messages in it; turn on `store_message` in the game")
    if message.ndim == 2 and message.dtype.kind == "f" and np.allclose(message.sum(axis=1), 1):
        # A game with one Gumbel-softmax symbol a message, where nothing is an end symbol.
        return tabulate(name, "an EGG interaction", fields | {"message": message[:, None]})
    end_symbol = _EGG_END_SYMBOL if message.ndim > 1 else None
    return tabulate(name, "an EGG interaction", fields, end_symbol)


def _members(data: bytes, name: str) -> list[str]:
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise EgiError(f"{name}: this archive is damaged or cut short") from error


def _load_numpy(data: bytes, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = np.load(io.BytesIO(data), allow_pickle=False)
            if not isinstance(loaded, np.ndarray):
                return dict(loaded)
    except Exception as error:  # damage surfaces as errors of zlib, zipfile, ast, tokenize, …
        if "allow_pickle" in str(error):
            raise EgiError(
                f"{name}: it holds pickled objects, which could run code;"
                " pad the messages to one length and save integers, or save JSON"
            ) from error
        raise EgiError(f"{name}: this NumPy file is damaged or cut short") from error
    return {field: loaded[field] for field in loaded.dtype.names} if loaded.dtype.names else loaded


def _load_torch(data: bytes, name: str) -> Any:
    require("torch", f"{name}: reading this")
    import torch

    allowed: list[Any] = [(_Interaction, _EGG_CLASS), defaultdict, list]
    try:
        with torch.serialization.safe_globals(allowed), warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception as error:  # as for NumPy
        raise EgiError(
            f"{name}: it is damaged, or holds objects other than tensors, which could run code;"
            " save the messages alone with `torch.save`, or as JSON"
        ) from error


def _plain(value: Any) -> Any:
    """Saved values with arrays for tensors. A list of batches becomes one list of rows."""
    import torch

    if isinstance(value, torch.Tensor):
        dense = value.detach().to_dense()
        return (dense.float() if dense.dtype == torch.bfloat16 else dense).numpy()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_plain(item) for item in value]
        if all(isinstance(i, np.ndarray) and i.ndim == 2 + (i.dtype.kind == "f") for i in items):
            items = [row for batch in items for row in batch]
        return [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
    return value
