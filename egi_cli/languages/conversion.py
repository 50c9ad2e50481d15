"""From another system's output to messages and their meanings."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices, Mask, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.formats.files import FileName
from egi_cli.formats.foreign import read_table
from egi_cli.formats.foreign.cells import attributes_of, count_rows, messages_of
from egi_cli.formats.foreign.table import Column, Table
from egi_cli.formats.meanings import tidy_meanings
from egi_cli.formats.messages import doubt_symbols, may_be_unspaced, refuse_past_limits
from egi_cli.formats.notation import expand, plain_number

log = logging.getLogger(__name__)


class Conversion(NamedTuple):
    corpus: Corpus
    meanings: Meanings | None
    """A row for each message, if they were asked for."""


def convert(
    source: FileName,
    *,
    column: str | Sequence[str] = (),
    meanings: bool | str | Sequence[str] = False,
    where: Iterable[tuple[str, object]] = (),
    header: bool | None = None,
    eos: object = None,
    drop: Collection[object] = (),
    chars: bool = False,
    as_is: bool = False,
    max_length: int | None = None,
    truncate: int | None = None,
    distinct: bool = False,
) -> Conversion:
    """Read messages from EGG's, torch's or NumPy's files, a table, JSON, a treebank or text.

    The options are those of `egi convert`, and apply in the order above. `meanings` names the
    columns of attributes; `True` takes the usual ones. `where` holds (column, value) pairs.
    """
    choices, conditions = _listed(column), list(where)
    attributes = [] if isinstance(meanings, bool) else _listed(meanings)
    table = read_table(source, [*choices, *attributes, *dict(conditions)], header, as_is)
    columns = table.select(choices) or table.default_messages()
    described = table.select(attributes) or (table.default_meanings(columns) if meanings else [])
    rows = _Rows(count_rows(table, [*columns, *described]))
    corpus = rows.keep(messages_of(table, columns), *_selection(table, columns, conditions))

    first_cell = next(iter(columns[0].cells))
    unspaced = isinstance(first_cell, str) and may_be_unspaced(corpus, first_cell)
    end = str(table.end_symbol or "") if eos is None else str(eos)
    unwanted = list(map(str, drop))
    if chars:
        corpus = _spell_out(corpus, keep={end, *unwanted})
    corpus = rows.trim(corpus, *_before_end(corpus, end))
    corpus = rows.trim(corpus, *_without(corpus, unwanted))
    corpus = rows.keep(corpus, corpus.lengths > 0, "empty messages")
    if not (chars or as_is or table.as_is) and (doubt := doubt_symbols(corpus, unspaced)):
        raise doubt.error(table.name)
    if max_length is not None:
        corpus = rows.keep(
            corpus, corpus.lengths <= max_length, f"messages over {max_length:,} long"
        )
    if truncate is not None:
        corpus = rows.trim(corpus, _positions(corpus) < truncate, f"symbols after {truncate:,}")
    if distinct:
        corpus = rows.keep(
            corpus, np.isin(np.arange(len(corpus)), corpus.distinct_rows()[0]), "repeats"
        )

    dropped = "; ".join([*table.skipped, *rows.dropped])
    if not len(corpus):
        raise EgiError(f"{table.name}: no messages are left after dropping {dropped}")
    refuse_past_limits(corpus, table.name)
    found = _meanings(table, described, rows.kept) if described else None
    _report(table, columns, rows.total, dropped, Conversion(corpus, found))
    return Conversion(corpus, found)


class _Rows:
    """Which rows of the file are still there, and a record of what was dropped."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.kept: Indices = np.arange(total)
        self.dropped: list[str] = []

    def keep(self, corpus: Corpus, rows: Mask, others: str) -> Corpus:
        if rows.all():
            return corpus
        self.dropped.append(f"{others} ({np.count_nonzero(~rows):,})")
        self.kept = self.kept[rows]
        return corpus.take(rows)

    def trim(self, corpus: Corpus, tokens: Mask, others: str) -> Corpus:
        if tokens.all():
            return corpus
        self.dropped.append(f"{others} ({np.count_nonzero(~tokens):,})")
        offsets = offsets_of(tokens)[corpus.offsets]
        return Corpus.from_arrays(corpus.symbols, corpus.tokens[tokens], offsets, corpus.origin)


def _listed(choices: str | Sequence[str]) -> list[str]:
    return [choices] if isinstance(choices, str) else list(choices)


def _selection(
    table: Table, columns: list[Column], conditions: list[tuple[str, object]]
) -> tuple[Mask, str]:
    """The rows in which every named column has one of the values given for it."""
    wanted = defaultdict(set)
    for name, value in conditions:
        wanted[name].add(plain_number(str(value).strip()))
    selected = np.ones(len(columns[0].cells), dtype=bool)
    for name, values in wanted.items():
        chosen = table.select([name])
        count_rows(table, [*columns, *chosen])
        found = _meanings(table, chosen, np.arange(len(selected)))
        if len(found.attributes) > 1:
            raise EgiError(
                f"{table.name}: --where needs one value a row, and {quote(name)} has more"
            )
        for value in sorted(values - set(found.values[0]))[:1]:
            shown = ", ".join(map(quote, found.values[0][:12]))
            raise EgiError(f"{table.name}: no row has {quote(value)} in {quote(name)}; try {shown}")
        selected &= np.array([value in values for value in found.values[0]])[found.codes[:, 0]]
    return selected, "rows not selected"


def _meanings(table: Table, columns: list[Column], rows: Indices) -> Meanings:
    values = {}
    for column in columns:
        for name, cells in attributes_of(table, column).items():
            while name in values:
                name += "_"
            values[name] = np.array(cells, dtype=object)[rows].tolist()
    return tidy_meanings(values)


def _spell_out(corpus: Corpus, keep: set[str]) -> Corpus:
    """Replace each symbol, but for those to `keep` whole, by its characters."""
    spellings = [
        [s] if s in keep else list(unicodedata.normalize("NFC", s)) for s in corpus.symbols
    ]
    return expand(corpus, spellings) if spellings else corpus


def _is_any(corpus: Corpus, symbols: Collection[str]) -> Mask:
    for symbol in symbols:
        if symbol and symbol not in corpus.symbols:
            log.warning("no message holds the symbol %s", quote(symbol))
    return np.array([symbol in symbols for symbol in corpus.symbols], dtype=bool)[corpus.tokens]


def _before_end(corpus: Corpus, end: str) -> tuple[Mask, str]:
    seen = offsets_of(_is_any(corpus, [end]))
    before = seen[1:] == np.repeat(seen[corpus.offsets[:-1]], corpus.lengths)
    return before, f"symbols from the end symbol {quote(end)} on"


def _without(corpus: Corpus, unwanted: list[str]) -> tuple[Mask, str]:
    return ~_is_any(corpus, unwanted), f"every {' and '.join(map(quote, unwanted))}"


def _positions(corpus: Corpus) -> Indices:
    return np.arange(len(corpus.tokens)) - np.repeat(corpus.offsets[:-1], corpus.lengths)


def _report(
    table: Table, columns: list[Column], rows: int, dropped: str, result: Conversion
) -> None:
    ends = [quote(column.name) for column in (columns[0], columns[-1])]
    chosen = f"columns {' to '.join(ends)}" if len(columns) > 1 else ends[0]
    log.info(
        "read %s rows of %s%s", f"{rows:,}", table.kind, f", {chosen}" * (len(table.names) > 1)
    )
    if dropped:
        log.info("dropped %s", dropped)
    corpus, meanings = result
    log.info(
        "kept %s messages of length %s over %s symbols%s",
        f"{len(corpus):,}",
        " to ".join(map(str, sorted({corpus.lengths.min(), corpus.lengths.max()}))),
        f"{len(corpus.symbols):,}",
        f", with {len(meanings.attributes)} attributes" if meanings else "",
    )
