"""What `--format` chooses between: tables for people, or rows for programs."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from egi_cli.formats.drawing import printable
from egi_cli.formats.files import STANDARD_STREAM, write_text
from egi_cli.formats.results import write_results

MISSING = "–"
_FILE_WIDTH = 1000  # only a terminal makes cells wrap


class Table(NamedTuple):
    """Cells of plain text, never markup. `align` has `l` or `r` per column; by default `lrr…`."""

    title: str
    header: Sequence[str]  # may be empty
    rows: Sequence[Sequence[str]]
    align: str = ""
    note: str = ""


def write_report(
    rows: Sequence[Mapping[str, Any]], tables: Sequence[Table], report_format: str, output: str
) -> None:
    """Write the rows as `json` or `csv`, or else the tables that show them."""
    if report_format == "table":
        terminal = output == STANDARD_STREAM and sys.stdout.isatty()
        write_text([render(tables, terminal)], output)
    else:
        write_results(rows, output, report_format)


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


def render(tables: Sequence[Table], terminal: bool = False) -> str:
    """The tables as text, with styles and wrapped to the window if it is for a terminal."""
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table as Grid

    width = None if terminal else _FILE_WIDTH
    console = Console(
        force_terminal=terminal, width=width, markup=False, emoji=False, highlight=False
    )
    with console.capture() as captured:
        for table in tables:
            columns = max(map(len, [table.header, *table.rows]))
            grid = Grid(
                box=None, show_header=bool(table.header), header_style="dim", pad_edge=False
            )
            for column, side in enumerate((table.align or "l").ljust(columns, "r")[:columns]):
                name = printable(table.header[column]) if column < len(table.header) else ""
                grid.add_column(name, justify="left" if side == "l" else "right", overflow="fold")
            for row in table.rows:
                grid.add_row(*map(printable, row))
            if table.title:
                console.print(printable(table.title), style="bold")
            if columns:
                console.print(Padding.indent(grid, 2))
            if table.note:
                console.print(Padding.indent(printable(table.note), 2), style="dim")
            console.print()
    return "\n".join(line.rstrip() for line in captured.get().split("\n")).rstrip() + "\n"
