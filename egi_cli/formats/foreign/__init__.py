"""Files that other programs wrote, each read as a `Table`. Their content decides how."""

import gzip
import re
import zlib
from collections.abc import Collection

import numpy as np

from egi_cli.core.errors import EgiError, quote
from egi_cli.formats import doubts, notation
from egi_cli.formats.delimited import parse_sheet
from egi_cli.formats.doubts import Kind
from egi_cli.formats.files import FileName, Text, decode, display_name, read_bytes
from egi_cli.formats.foreign.arrays import parse_arrays
from egi_cli.formats.foreign.records import parse_json
from egi_cli.formats.foreign.table import Table
from egi_cli.formats.messages import Lines, filled_lines
from egi_cli.formats.treebank import parse_treebank


def read_table(
    source: FileName, columns: Collection[str] = (), header: bool | None = None, as_is: bool = False
) -> Table:
    """Read any format that `egi convert` takes. The caller will ask for `columns`."""
    name, data = display_name(source), read_bytes(source)
    if data.startswith(Kind.GZIP.value):
        data = _gunzip(data, name)
    if binary := doubts.doubt_bytes(data):
        return parse_arrays(data, name, binary.kind)
    text = decode(data, name)
    del data
    lines = filled_lines(text)
    tabular = bool(columns) or header is not None
    if (as_is or lines.as_is) and not tabular:
        return _plain(lines, 0, as_is=True)
    numbers = notation.survey(lines.distinct)
    doubt = doubts.doubt_lines(lines.distinct, numbers)
    kind = doubt and doubt.kind
    if kind is Kind.TREEBANK:
        leaves = parse_treebank(text).corpus
        return Table(name, "the leaves of a treebank", ["leaves"], [leaves])
    if kind is Kind.JSON:
        return parse_json(text)
    if doubt and kind is Kind.UNCLEAR and not (tabular and numbers.typed):
        raise lines.error(doubt)
    if kind is Kind.TABLE or tabular:
        return _sheet(text if doubt else _gaps_as_separators(text, lines), header, columns, as_is)
    return _plain(lines, doubt.line if doubt else 0, as_is=False)


def _gunzip(data: bytes, name: str) -> bytes:
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise EgiError(f"{name}: this gzipped file is damaged or cut short") from error


def _plain(lines: Lines, titles: int, as_is: bool) -> Table:
    """A message a line, without the first `titles` distinct lines wherever they stand."""
    kept = lines.ids >= titles
    cells = np.array(lines.distinct, dtype=object)[lines.ids[kept]].tolist()
    skipped = [f"the title {quote(lines.distinct[0])}"] if titles else []
    return Table(lines.name, "text", ["line"], [cells], lines.numbers[kept], skipped, as_is=as_is)


def _gaps_as_separators(text: Text, lines: Lines) -> Text:
    """Where nothing else separates columns, white space does, as in `numpy.savetxt`'s output."""
    sample = lines.distinct[: doubts.SAMPLE_LINES]
    if any(re.search('[,;\t"]', line) for line in sample):
        return text
    return Text(text.name, ["\t".join(line.split()) for line in text.lines])


def _sheet(text: Text, header: bool | None, names: Collection[str], as_is: bool) -> Table:
    sheet = parse_sheet(text, header, [part for name in names for part in [name, *name.split(",")]])
    return Table(
        text.name,
        "a table with a header" if sheet.header else "a table without a header",
        sheet.header or [""] * len(sheet.columns),
        list(sheet.columns),
        sheet.lines,
        sheet.skipped,
        first_number=1 + sheet.has_index,
        as_is=as_is,
    )
