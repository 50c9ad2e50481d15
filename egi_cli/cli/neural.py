"""What the commands that need torch share."""

import contextlib
import math
import os
from collections.abc import Iterator

import click

from egi_cli.core.errors import EgiError
from egi_cli.core.extras import require_torch


class Positive(click.FloatRange):
    """A finite number above 0. Click's own range lets `nan` through."""

    def __init__(self, at_most: float | None = None) -> None:
        super().__init__(min=0, min_open=True, max=at_most)

    def convert(
        self, value: float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number", param, ctx)
        return number


COUNT = click.IntRange(min=1)

device = click.option(
    "--device",
    default="auto",
    metavar="NAME",
    help="cpu, cuda, cuda:1, mps…; auto takes a GPU if there is one.",
)
precision = click.option(
    "--precision",
    type=click.Choice(["auto", "float32", "bfloat16"]),
    default="auto",
    help="Of the arithmetic. auto is bfloat16 on a CPU that has it, and float32 elsewhere.",
)


def prepare_torch() -> None:
    """Call before importing torch: make its threads share cores, and check that it will do."""
    # OpenMP's threads spin for long while they wait, which makes a step several times slower
    # when other jobs want the same cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    require_torch()


@contextlib.contextmanager
def memory_errors() -> Iterator[None]:
    """Reword torch's failures to allocate, which have no type of their own on a CPU."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error) and "can't allocate memory" not in str(error):
            raise
        raise EgiError("out of memory; try a smaller model or batch, or another device") from error
