"""A stand-in for a GPU's strictness, to use with torch's `meta` device."""

import torch
from torch.overrides import TorchFunctionMode


class OneDevice(TorchFunctionMode):
    """Fails any call that mixes devices, which `meta` alone would sometimes let pass."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        values = [*args, *(kwargs or {}).values()]
        values += [item for value in values if isinstance(value, list | tuple) for item in value]
        devices = {value.device for value in values if isinstance(value, torch.Tensor)}
        assert len(devices) <= 1, function
        return function(*args, **(kwargs or {}))
