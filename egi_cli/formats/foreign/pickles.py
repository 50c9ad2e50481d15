"""Pickles, torch's among them, as plain values and arrays. Nothing in a file is ever run.

Each class or function that a pickle may name is replaced by one that only stores its arguments.
"""

import io
import pickle
import re
import threading
import warnings
from collections import OrderedDict, defaultdict
from typing import Any

import numpy as np

from egi_cli.core.cells import plain
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.extras import require_torch

_TORCH_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")  # of its files before 1.6
_TORCH_LOCK = threading.Lock()  # its list of allowed names is global


class Interaction:
    """Stands in for EGG's class, which only holds tensors, so that EGG need not be installed."""


class _Saved:
    """Stands in for one of NumPy's constructors."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> Any:
        if len(self.arguments) == 2:  # a scalar
            (dtype, data), shape, order = self.arguments, (), "C"
        elif len(self.arguments) == 4:  # an array in protocol 5
            data, dtype, shape, order = self.arguments
        else:
            _, shape, dtype, fortran, data = self.state
            order = "F" if fortran else "C"
        if isinstance(data, list):  # an array of objects
            return np.fromiter(map(_revive, data), object, len(data)).reshape(shape)
        code = np.dtype(str(dtype.arguments[0])).newbyteorder(dtype.state[1])
        return np.frombuffer(data, code).reshape(shape, order=order)  # type: ignore[call-overload]


_NUMPY_CONSTRUCTORS = ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
_ALLOWED: dict[str, Any] = {
    "egg.core.interaction.Interaction": Interaction,
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": defaultdict,
    "builtins.list": list,
    "numpy.ndarray": _Saved,
    "numpy.dtype": _Saved,
    **{
        f"numpy.{core}.{name}": _Saved for core in ("core", "_core") for name in _NUMPY_CONSTRUCTORS
    },
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("_codecs", "encode"):  # bytes in protocol 2
            return lambda text, _: str(text).encode("latin-1")
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"GLOBAL {module}.{name}")  # as torch words it
        return _ALLOWED[f"{module}.{name}"]


def load_pickle(data: bytes, name: str) -> Any:
    """What `pickle.dump` or `torch.save` saved."""
    by_torch = data.startswith(b"PK") or _TORCH_MAGIC in data[:32]
    if by_torch:
        require_torch(f"{name}: reading this")
    try:
        return plain(_revive(_load_torch(data) if by_torch else _load_all(data)))
    except Exception as error:  # damage surfaces as errors of almost any type
        if refused := re.search(r"GLOBAL (\S+)", str(error)):
            raise EgiError(
                f"{name}: it holds a {quote(refused[1], 80)}, and loading that could run code;"
                " save the messages alone with `torch.save`, or as JSON"
            ) from error
        raise EgiError(f"{name}: this pickle is damaged or cut short") from error


def _load_all(data: bytes) -> Any:
    """The one value of a pickle; or a list, if a file had several dumped into it."""
    stream, values = io.BytesIO(data), []
    while stream.tell() < len(data):
        values.append(_Unpickler(stream).load())
    return values[0] if len(values) == 1 else values


def _load_torch(data: bytes) -> Any:
    import torch

    allowed: list[Any] = [(value, name) for name, value in _ALLOWED.items()]
    safely = torch.serialization.safe_globals(allowed)
    with _TORCH_LOCK, safely, warnings.catch_warnings(action="ignore"):
        return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)


def _revive(value: Any) -> Any:
    """The value with real arrays for the stand-ins."""
    if isinstance(value, _Saved):
        return value.array()
    if isinstance(value, Interaction):
        vars(value).update(_revive(vars(value)))
    if isinstance(value, dict):
        return {key: _revive(item) for key, item in value.items()}
    return list(map(_revive, value)) if isinstance(value, list | tuple) else value
