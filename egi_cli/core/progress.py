"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def silent(activity: str, done: float, total: float) -> None:
    """Report nothing: the default `Progress`."""
