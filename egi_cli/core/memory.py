"""Settings of glibc's allocator, for the whole process. With another C library they do nothing."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>


def keep_freed_memory() -> None:
    """Keep one batch's arrays for the next, and do not fault their pages in anew."""
    _mallopt(_TRIM_THRESHOLD, 256 << 20)
    _mallopt(_MMAP_THRESHOLD, 32 << 20)


def share_freed_memory() -> None:
    """Let any thread reuse what another has freed. Otherwise each keeps its own peak."""
    _mallopt(_ARENA_MAX, 1)


def _mallopt(parameter: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(parameter, value)
