"""The two decorators for Numba code, and the cache of compiled kernels behind them.

A kernel may call anything in its own folder, and nothing outside it: an edit to any file of
that folder, or an upgrade, makes it compile afresh.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def subkernel(function: Function, **options: Any) -> Function:
    """Compile a function into the kernels that call it; called from Python, it is plain Python.

    It cannot allocate or return arrays. In exchange Numba counts no references in it, which
    makes a tuple of many arrays cheap to pass.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", **options)(function))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache with one entry per file, named by everything that the code depends on.

    Numba's own numbers its entries through a shared index, so two first runs can swap them, and
    it overlooks edits to a callee in another file.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler; loading needs only the runtime.
        rtsys.initialize(target_context)
        self._select_entry(sig, target_context.codegen())
        compiled = None
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):  # a damaged entry
            compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        self._select_entry(sig, data.codegen)
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the result
            self._save_overload(sig, data)
            for entry in Path(self.cache_path).glob(f"{self._entry_prefix()}*.nb[ic]"):
                if self._source_digest() not in entry.name:
                    entry.unlink()

    def _select_entry(self, sig: Any, codegen: Any) -> None:
        variant = repr((sig, codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK))
        name = f"{self._entry_prefix()}{self._source_digest()}.{_digest(variant.encode())}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, source_stamp=None)

    def _entry_prefix(self) -> str:
        module = self._py_func.__module__.rpartition(".")[2]
        return f"{module}.{self._py_func.__name__}.{sys.implementation.cache_tag}."

    def _source_digest(self) -> str:
        return _folder_digest(Path(self._py_func.__code__.co_filename).parent)


@functools.cache
def _folder_digest(folder: Path) -> str:
    return _digest(b"".join(p.read_bytes() for p in [Path(__file__), *sorted(folder.glob("*.py"))]))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _announce_compiling() -> None:
    log.info("compiling for this machine; later runs will start at once")
