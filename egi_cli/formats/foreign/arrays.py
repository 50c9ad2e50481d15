"""NumPy's and torch's files, and values in memory, as a table."""

import io
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from egi_cli.core.cells import INDEX_NAMES, is_frame, plain
from egi_cli.core.errors import EgiError
from egi_cli.formats.archives import verify_archive
from egi_cli.formats.foreign.egg import tabulate_interactions
from egi_cli.formats.foreign.pickles import load_pickle
from egi_cli.formats.foreign.records import tabulate
from egi_cli.formats.foreign.table import Table


def parse_arrays(data: bytes, name: str, wanted: Collection[str]) -> Table:
    """Read a binary file. `wanted` are the columns that the caller will ask for."""
    zipped = data.startswith(b"PK")
    members = verify_archive(io.BytesIO(data), name) if zipped else []
    if data.startswith(b"\x93") or (members and all(m.endswith(".npy") for m in members)):
        return tabulate(name, "NumPy's format", _load_numpy(data, name))
    if zipped and not any(member.endswith("data.pkl") for member in members):
        raise EgiError(
            f"{name}: this archive is not from NumPy, torch or EGG;"
            " unpack it, or if it is a spreadsheet, save it as CSV"
        )
    kind = "torch's format" if zipped else "a pickle"
    return tabulate_value(load_pickle(data, name), name, kind, wanted)


def tabulate_value(value: Any, name: str, kind: str, wanted: Collection[str]) -> Table:
    """Read interactions, a frame, or any nesting of containers, tensors and arrays."""
    if is_frame(value):
        value = {key: column for key, column in value.items() if key not in INDEX_NAMES}
    content = plain(value)
    return tabulate_interactions(content, name, wanted) or tabulate(name, kind, content)


def _load_numpy(data: bytes, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = np.load(io.BytesIO(data), allow_pickle=False)
            if not isinstance(loaded, np.ndarray):
                return dict(loaded)
    except Exception as error:  # damage surfaces as errors of zlib, zipfile, ast, tokenize, …
        if "allow_pickle" in str(error):
            raise EgiError(
                f"{name}: it holds an array of pickled objects, which could run code;"
                " pad the messages to one length and save integers, or save JSON"
            ) from error
        raise EgiError(f"{name}: this NumPy file is damaged or cut short") from error
    return {field: loaded[field] for field in loaded.dtype.names} if loaded.dtype.names else loaded
