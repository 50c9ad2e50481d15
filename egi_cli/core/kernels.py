"""The two decorators for Numba code, and how compiled kernels are kept on disk.

A kernel may call anything in its own folder, and nothing outside it: an edit to any file of
that folder, or an upgrade, makes it compile afresh.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from numba.extending import is_jitted, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

_MARK = ".egi-"  # in the name of each file of the cache, before the digests
_compiling = threading.RLock()


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if is_jitted(dispatcher):  # it is not under NUMBA_DISABLE_JIT
        dispatcher.compile = _CachedCompile(dispatcher)
    return cast(Function, dispatcher)


def subkernel(function: Function, **options: Any) -> Function:
    """Compile a function into the kernels that call it; called from Python, it is plain Python.

    It cannot allocate or return arrays. In exchange Numba counts no references in it, which
    makes a tuple of many arrays cheap to pass.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", **options)(function))


class _CachedCompile:
    """A dispatcher's `compile`, with an entry of its own in Numba's cache for each machine code.

    Numba names a function's files after the function. It overlooks edits to a callee in another
    file, and it numbers all signatures and processors through one index, so two first runs can
    swap them. So while its cache is set up, the function's name holds all that the code depends on.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._compile = dispatcher, dispatcher.compile
        # Taken on import, since the files may change under a program that is running.
        self._source = _folder_digest(Path(dispatcher.py_func.__code__.co_filename).parent)

    def __call__(self, signature: Any) -> Any:
        with _compiling:
            entry = self._select_entry(signature)
            if not self._files(entry):
                _announce_compiling()
                _remove([file for file in self._files(_MARK) if self._source not in file.name])
            try:
                return self._compile(signature)
            except (OSError, EOFError, pickle.UnpicklingError):
                # The entry is damaged, or the disk is full. That costs the cache, not the result.
                _remove(self._files(entry))
                return self._compile(signature)

    def _select_entry(self, signature: Any) -> str:
        function = self._dispatcher.py_func
        name = function.__qualname__
        variant = _digest(repr((function.__module__, signature, _target())).encode())
        entry = function.__qualname__ = f"{name}{_MARK}{self._source}-{variant}"
        try:
            with contextlib.suppress(RuntimeError):  # no folder is writable: compile every time
                self._dispatcher.enable_caching()
        finally:
            function.__qualname__ = name
        return entry

    def _files(self, part: str) -> list[Path]:
        folder = self._dispatcher.stats.cache_path
        return list(Path(folder).glob(f"*{part}*.nb[ic]")) if folder else []


def _remove(files: list[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()


def _target() -> tuple[object, ...]:
    """What decides the machine code, beside the source, the signature and Python's version."""
    config = numba.config
    settings = config.BOUNDSCHECK, config.CPU_NAME, config.CPU_FEATURES, config.ENABLE_AVX
    return numba.__version__, _processor(), *settings


@functools.cache
def _processor() -> str:
    features = ""
    with contextlib.suppress(RuntimeError):  # LLVM cannot list them on every platform
        features = llvmlite.binding.get_host_cpu_features().flatten()
    return f"{llvmlite.binding.get_host_cpu_name()} {features}"


@functools.cache
def _folder_digest(folder: Path) -> str:
    return _digest(b"".join(p.read_bytes() for p in [Path(__file__), *sorted(folder.glob("*.py"))]))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _announce_compiling() -> None:
    log.info("compiling for this machine; later runs will start at once")
