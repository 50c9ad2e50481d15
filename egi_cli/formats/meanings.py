"""Meanings: CSV with a header, a row per message and a column per attribute."""

import csv
import io
import logging
import unicodedata
from collections.abc import Mapping
from itertools import chain

import numpy as np

from egi_cli.core.corpus import intern
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.formats.delimited import parse_sheet
from egi_cli.formats.escapes import guard_formula, unguard_formula
from egi_cli.formats.files import FileName, read_text, write_text
from egi_cli.formats.notation import is_number, plain_number

MISSING = "NA"
"""The value of an empty cell."""

log = logging.getLogger(__name__)


def read_meanings(source: FileName) -> Meanings:
    """Read a table with commas, semicolons or tabs, less any title and pandas' index column."""
    text = read_text(source)
    sheet = parse_sheet(text, header=True)
    names = list(map(unguard_formula, sheet.header or []))
    for number, name in enumerate(names):
        if not name or name in names[:number]:
            problem = f"two columns are called {quote(name)}" if name else "a column has no name"
            raise EgiError(f"{text.name}: {problem}; the first row must name every attribute")
    columns = (list(map(unguard_formula, cells)) for cells in sheet.columns)
    return tidy_meanings(dict(zip(names, columns, strict=True)))


def tidy_meanings(columns: Mapping[str, list[str]]) -> Meanings:
    """Meanings in which `3.0` is `3`, accents have one spelling, and an empty cell is `MISSING`."""
    tidied = {}
    for name, cells in columns.items():
        distinct, ids = intern(cells)
        values = [
            plain_number(unicodedata.normalize("NFC", c.strip())) or MISSING for c in distinct
        ]
        _warn_of_lookalikes(name, values)
        tidied[name] = np.array(values, dtype=object)[ids].tolist()
    return Meanings.from_columns(tidied)


def write_meanings(meanings: Meanings, target: FileName) -> None:
    """Write CSV with a header, in which nothing is a formula to a spreadsheet."""
    columns = [
        np.array([v if is_number(v) else guard_formula(v) for v in values], object)[codes].tolist()
        for values, codes in zip(meanings.values, meanings.codes.T, strict=True)
    ]
    table = io.StringIO()
    # Quotes keep a reader from taking a semicolon or a tab in a cell for the separator.
    texts = "".join(chain(meanings.attributes, *meanings.values))
    risky = ";" in texts or "\t" in texts
    writer = csv.writer(
        table, lineterminator="\n", quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
    )
    writer.writerow(map(guard_formula, meanings.attributes))
    writer.writerows(zip(*columns, strict=True))
    write_text([table.getvalue()], target)


def _warn_of_lookalikes(attribute: str, values: list[str]) -> None:
    seen: dict[str, str] = {}
    for value in values:
        twin = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
        if twin != value:
            shown = map(quote, (attribute, twin, value))
            log.warning("in %s, %s and %s count as different values", *shown)
            return
