"""Where torch computes, and in what precision. Only the neural stages import this."""

import contextlib
from collections.abc import Iterator

import torch

from egi_cli.core.errors import EgiError, quote


def choose_device(name: str = "auto") -> torch.device:
    """The device with this name; for `auto`, a GPU if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise EgiError(f"{quote(name)} is not a device; try auto, cpu, cuda or mps") from error
    if device.type != "cpu" and (
        accelerator is None
        or device.type != accelerator.type
        or (device.index or 0) >= torch.accelerator.device_count()
    ):
        raise EgiError(f"torch finds no device {quote(name)} here; use `--device cpu`")
    return device


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """`float32` or `bfloat16`; for `auto`, the latter on a CPU with instructions for it."""
    if name == "auto":
        return torch.bfloat16 if device.type == "cpu" and _cpu_has_bfloat16() else torch.float32
    if name not in ("float32", "bfloat16"):
        raise EgiError(f"{quote(name)} is not a precision; try auto, float32 or bfloat16")
    return torch.float32 if name == "float32" else torch.bfloat16


def _cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


@contextlib.contextmanager
def single_threaded_torch() -> Iterator[None]:
    """For small tensors, on which torch's threads only wait for each other.

    Sums then never depend on the number of cores, which are free for threads of our own.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
