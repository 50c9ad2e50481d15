"""What `--format` chooses between: tables for people, or rows for programs."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from egi_cli.formats.files import STANDARD_STREAM, write_text
from egi_cli.formats.latex import format_latex
from egi_cli.formats.results import write_results
from egi_cli.formats.tables import Table, printable

_FILE_WIDTH = 1000  # only a terminal makes cells wrap


def write_report(
    rows: Sequence[Mapping[str, Any]], tables: Sequence[Table], report_format: str, output: str
) -> None:
    """Write the rows as `json` or `csv`, or the tables that show them as text or as `latex`."""
    if report_format == "table":
        terminal = output == STANDARD_STREAM and sys.stdout.isatty()
        write_text([render(tables, terminal)], output)
    elif report_format == "latex":
        write_text([format_latex(tables)], output)
    else:
        write_results(rows, output, report_format)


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
