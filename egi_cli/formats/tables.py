"""Figures and tables as plain text, for a terminal or a page to lay out."""

from collections.abc import Sequence
from typing import NamedTuple

MISSING = "–"


class Table(NamedTuple):
    """Cells of plain text, never markup. `align` has `l` or `r` per column; by default `lrr…`."""

    title: str
    header: Sequence[str]  # may be empty
    rows: Sequence[Sequence[str]]
    align: str = ""
    note: str = ""


def number(value: float | None, decimals: int = 0) -> str:
    """
    >>> number(12345.678, 1), number(None)
    ('12,345.7', '–')
    """
    return MISSING if value is None else f"{value:z,.{decimals}f}"


def percent(fraction: float | None) -> str:
    """A percentage that shows as 0 or 100 only when it is.

    >>> percent(0.25), percent(0.99999), percent(0.0001), percent(1)
    ('25.0%', '>99.9%', '<0.1%', '100.0%')
    """
    if fraction is None:
        return MISSING
    if 0 < fraction < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= fraction < 1 else f"{fraction:.1%}"


def printable(text: str) -> str:
    """The text with its control characters spelt out, since neither terminals nor XML take them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
