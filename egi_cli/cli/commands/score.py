"""`egi score`"""

import gc
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from egi_cli.cli import converting, options, quantities
from egi_cli.core.errors import EgiError

if TYPE_CHECKING:
    from egi_cli.formats.tables import Table

log = logging.getLogger(__name__)


@click.command("score")
@click.argument("files", type=options.INPUT_FILE, nargs=-1)
@click.option(
    "--meanings",
    type=options.INPUT_FILE,
    multiple=True,
    show_default="those that the file holds",
    help="A table of meanings, for all the files or repeated for each; or else the columns that"
    " hold them, as for `egi convert`.",
)
@click.option(
    "--fields",
    metavar="REGEX",
    help="Make a column of each named group that this finds in the path.",
)
@click.option(
    "--reference",
    type=options.INPUT_FILE,
    help="Add how alike each language is to this one, for the same meanings.",
)
@converting.all_options
@quantities.quantity_options
@options.seed
@options.report_format
@options.output
def command(
    files: tuple[str, ...],
    meanings: tuple[str, ...],
    fields: str | None,
    reference: str | None,
    report_format: str,
    output: str,
    **reading: Any,
) -> int:
    """Give a row of figures for each language of a sweep.

    FILES are whatever `convert` reads, by default standard input. A folder stands for the
    interactions that EGG saved in it and the epochs of `train-game --save-messages`, whose paths
    give the run, the split and the epoch.

    A row has counts, entropy, the task accuracy if the file has it, and `structure`: the share of
    bits that a quickly found grammar saves over independent symbols. With meanings it has topsim,
    posdis, bosdis and `compositionality`: how well a lexicon translates unseen meanings, from
    chance at 0 to 1. A file that cannot be read is named and makes the exit status 1, and the
    other rows are kept.

    \b
    Examples:
      egi score messages.txt --meanings meanings.csv
      egi score runs/*/interactions --fields 'V(?P<vocab>\\d+)-s(?P<seed>\\d+)' --format csv
      egi score run --reference run/validation/epoch_20.txt
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.foreign import conversion
    from egi_cli.study.scoring import language
    from egi_cli.study.scoring.paths import files_in
    from egi_cli.study.scoring.sweep import score_files

    settings = language.Settings(**{key: reading.pop(key) for key in language.Settings._fields})
    tables = [name for name in meanings if _is_file(name)]
    reading["meanings"] = [name for name in meanings if name not in tables]
    if tables and reading["meanings"]:
        raise click.UsageError("--meanings takes files or columns, not both")

    found, failures = [], []
    for path in dict.fromkeys(files or ["-"]):
        try:
            found += files_in(path)
        except EgiError as error:
            failures.append(error)
    found = list(dict.fromkeys(found))
    for file in found:
        options.INPUT_FILE.keep_apart(file, False, click.get_current_context())
    for logger in (conversion.log, language.log):
        logger.addFilter(_OncePerKind())

    rows = []
    with progress_bar() as progress:
        for result in score_files(
            found,
            settings,
            reading,
            meanings=tables,
            fields=fields,
            reference=reference,
            progress=progress,
        ):
            if isinstance(result, EgiError):
                failures.append(result)
            else:
                rows.append(result)
            gc.collect(1)  # a search leaves large arrays in cycles, and `egi` seldom collects
    for failure in failures:
        log.error("error: %s", failure)
    if rows:
        write_report(rows, [_table(rows)], report_format, output)
    return int(bool(failures))


class _OncePerKind(logging.Filter):
    """Files of a sweep are alike, so say how they were read only where that differs in kind."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        kind = re.sub(r"[\d,]+( to [\d,]+| of them \S+)?", "", record.getMessage())
        kind = " ".join(kind.split())
        new = kind not in self._said
        self._said.add(kind)
        return new


def _is_file(name: str) -> bool:
    return name == "-" or "/" in name or name.endswith((".csv", ".tsv")) or Path(name).is_file()


def _table(rows: Sequence[Mapping[str, Any]]) -> "Table":
    """One language down the page, and several across it."""
    from egi_cli.formats.tables import MISSING, Table, number
    from egi_cli.study import columns
    from egi_cli.study.scoring.language import FIGURES

    def cell(row: Mapping[str, Any], key: str) -> str:
        value: Any = row.get(key)
        if key in FIGURES:
            return number(value, 0 if isinstance(value, int) else 3)
        return MISSING if value is None else str(value)

    keys = [k for k in dict.fromkeys(k for row in rows for k in row) if k != columns.SIGNATURE]
    if len(rows) == 1:
        return Table(rows[0][columns.NAME], [], [[key, cell(rows[0], key)] for key in keys[1:]])
    if all(columns.RUN in row and columns.EPOCH in row for row in rows):
        keys.remove(columns.NAME)
    return Table("", keys, [[cell(row, key) for key in keys] for row in rows])
