"""The matrix products in which the game spends its time."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """Return `inputs @ weight.T`, in the weight's precision."""
    inputs = inputs.to(weight.dtype)
    if _prefers_onednn(weight):
        return functional.linear(inputs.to_mkldnn(), weight).to_dense()
    return functional.linear(inputs, weight)


def _prefers_onednn(weight: Tensor) -> bool:
    """Whether to put the input in oneDNN's layout, which makes torch use that library.

    It does so anyway for bfloat16. Float32 would go to MKL, at half the speed on AMD processors.
    """
    available: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return available and weight.is_cpu and weight.dtype == torch.float32


class Recurrence:
    """`linear` with one weight, for a chain of calls of which each depends on the one before.

    Autograd would make a gradient of the weight for every call, and then add them up. Here each
    product is added straight into one total.
    """

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight
        self.total: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        if not self.weight.requires_grad or _prefers_onednn(self.weight):
            return linear(inputs, self.weight)
        first = self.total is None
        if first:
            self.total = torch.zeros_like(self.weight)
        product: Tensor = _Link.apply(inputs, self.weight, self.total, first)  # type: ignore[no-untyped-call]
        return product


class _Link(torch.autograd.Function):
    """One call of a `Recurrence`. The backward pass reaches the first last, with the total."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, total: Tensor, first: bool) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        ctx.total, ctx.first = total, first
        return functional.linear(inputs, weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        ctx.total.addmm_(gradient.T, inputs)
        return gradient @ weight, ctx.total if ctx.first else None, None, None
