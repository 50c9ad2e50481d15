"""Meanings: CSV with a header, a row per message and a column per attribute."""

import logging
import unicodedata
from collections.abc import Mapping
from itertools import chain

import numpy as np

from egi_cli.core.cells import tidy_values
from egi_cli.core.coercion import MeaningsLike, as_meanings
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.core.notation import is_number
from egi_cli.formats.delimited import format_rows, parse_sheet
from egi_cli.formats.escapes import guard_formula, unguard_formula
from egi_cli.formats.files import FileName, read_text, write_text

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
    meanings = Meanings.from_columns({name: tidy_values(c) for name, c in columns.items()})
    for attribute, values in zip(meanings.attributes, meanings.values, strict=True):
        _warn_of_lookalikes(attribute, values)
    return meanings


def write_meanings(meanings: MeaningsLike, target: FileName) -> None:
    """Write CSV with a header, in which nothing is a formula to a spreadsheet."""
    meanings = as_meanings(meanings)
    columns = [
        np.array([v if is_number(v) else guard_formula(v) for v in values], object)[codes].tolist()
        for values, codes in zip(meanings.values, meanings.codes.T, strict=True)
    ]
    # Quotes keep a reader from taking a semicolon or a tab in a cell for the separator.
    texts = "".join(chain(meanings.attributes, *meanings.values))
    rows = chain([tuple(map(guard_formula, meanings.attributes))], zip(*columns, strict=True))
    write_text([format_rows(rows, quote_all=";" in texts or "\t" in texts)], target)


def _warn_of_lookalikes(attribute: str, values: tuple[str, ...]) -> None:
    seen: dict[str, str] = {}
    for value in values:
        twin = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
        if twin != value:
            shown = map(quote, (attribute, twin, value))
            log.warning("in %s, %s and %s count as different values", *shown)
            return
