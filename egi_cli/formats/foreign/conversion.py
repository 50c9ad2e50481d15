"""From another system's output to messages and their meanings."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices, Mask, distinct_rows, offsets_of
from egi_cli.core.cells import MISSING
from egi_cli.core.coercion import Symbol, Symbols, spell_symbols
from egi_cli.core.corpus import EMPTY, Corpus, Origin
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.core.notation import plain_number
from egi_cli.formats.ambiguity import examine_symbols
from egi_cli.formats.files import FileName
from egi_cli.formats.foreign.cells import count_rows, meanings_of, messages_of
from egi_cli.formats.foreign.sources import PLAIN_TEXT, Reading, read_table
from egi_cli.formats.foreign.table import Column, Table
from egi_cli.formats.messages import refuse_past_limits, remark_on_symbols

log = logging.getLogger(__name__)

Choices = str | Sequence[str]


class _Language(NamedTuple):
    corpus: Corpus
    meanings: Meanings | None
    """A row for each message, if they were asked for."""


class Conversion(_Language):
    """It unpacks as `corpus, meanings`."""

    accuracy: float | None = None
    """The task accuracy if the source has it: the mean over the rows that `where` selects."""


def convert(
    source: FileName | Any,
    *,
    pattern: str | None = None,
    header: bool | None = None,
    as_is: bool = False,
    keep_punctuation: bool = False,
    column: Choices = (),
    meanings: bool | Choices | None = False,
    where: Iterable[tuple[str, object]] = (),
    group_by: Choices = (),
    chars: bool = False,
    eos: Symbol | None = None,
    drop: Symbols = (),
    drop_empty: bool = False,
    max_length: int | None = None,
    truncate: int | None = None,
    distinct: bool = False,
) -> Conversion:
    """Read messages from EGG's, torch's or NumPy's files, a table, JSON, a treebank or text.

    `source` is a file's name, or what such a file would hold: an EGG interaction, a frame, a
    tensor, a dictionary. The options are those of `egi convert`, and apply in the order above.
    `meanings` names the columns of attributes; `True` takes the usual ones, and `None` does so if
    there are any. `where` holds (column, value) pairs.
    """
    choices, keys, conditions = _listed(column), _listed(group_by), list(where)
    attributes = [] if meanings is None or isinstance(meanings, bool) else _listed(meanings)
    wanted = [*choices, *attributes, *keys, *dict(conditions)]
    drops_rows = any([pattern, conditions, keys, drop_empty, max_length, distinct])
    reading = Reading(wanted, header, pattern, as_is, keep_punctuation, drops_rows)
    table = read_table(source, reading)
    key_columns = table.select(keys)
    columns = table.select(choices) or table.default_messages(key_columns)
    described = table.select(attributes)
    if not described and (meanings or meanings is None):
        described = table.default_meanings(columns, key_columns)
    rows = _Rows(count_rows(table, [*columns, *described, *key_columns]))
    read = messages_of(table, columns, as_is)
    corpus = rows.keep(read, _selection(table, columns, conditions), "rows not selected")
    accuracy = table.accuracy(rows.kept, rows.total)
    if keys:
        corpus, described = _group(table, corpus, rows, key_columns, described, bool(attributes))
    if meanings and not described:
        raise table.no_meanings()

    end = (table.end_symbol or "") if eos is None else spell_symbols(eos)[0]
    unwanted = spell_symbols(drop)
    if chars:
        corpus = _spell_out(corpus, keep={end, EMPTY, *unwanted})
    for symbol in unwanted if eos is None else [end, *unwanted]:
        if symbol and symbol not in corpus.symbols:
            log.warning("no message holds the symbol %s", quote(symbol))
    corpus = rows.trim(corpus, corpus.cut_at(end), f"symbols from the end symbol {quote(end)} on")
    every = f"every {' and '.join(map(quote, unwanted))}"
    corpus = rows.trim(corpus, corpus.without(unwanted), every).fill_empty()
    if drop_empty:
        corpus = rows.keep(corpus, ~_is_empty(corpus), "empty messages")
    if not (chars or as_is or table.as_is) and (found := examine_symbols(corpus.symbols)):
        raise found.error(table.name)
    corpus = _limit(corpus, rows, max_length, truncate, distinct)

    dropped = "; ".join([*table.skipped, *rows.dropped])
    if not len(corpus):
        raise EgiError(f"{table.name}: no messages are left after dropping {dropped}")
    refuse_past_limits(corpus, table.name)
    result = Conversion(corpus, meanings_of(table, described, rows.kept) if described else None)
    result.accuracy = accuracy
    if table.kind != PLAIN_TEXT or dropped or corpus is not read:
        _report(table, columns, described, rows.total, dropped, result)
    if not (chars or as_is or isinstance(columns[0].cells, np.ndarray)):
        remark_on_symbols(corpus, table.name)
    return result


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

    def trim(self, corpus: Corpus, trimmed: Corpus, others: str) -> Corpus:
        if lost := len(corpus.tokens) - len(trimmed.tokens):
            self.dropped.append(f"{others} ({lost:,})")
        return trimmed


def _listed(choices: Choices) -> list[str]:
    return [choices] if isinstance(choices, str) else list(choices)


def _selection(table: Table, columns: list[Column], conditions: list[tuple[str, object]]) -> Mask:
    """The rows in which every named column has one of the values given for it."""
    wanted = defaultdict(set)
    for name, value in conditions:
        wanted[name].add(plain_number(str(value).strip()))
    selected = np.ones(len(columns[0].cells), dtype=bool)
    for name, values in wanted.items():
        chosen = table.select([name])
        count_rows(table, [*columns, *chosen])
        found = meanings_of(table, chosen, np.arange(len(selected)))
        if len(found.attributes) > 1:
            raise EgiError(
                f"{table.name}: --where needs one value a row, and {quote(name)} has more"
            )
        for value in sorted(values - set(found.values[0]))[:1]:
            shown = ", ".join(map(quote, found.values[0][:12]))
            raise EgiError(f"{table.name}: no row has {quote(value)} in {quote(name)}; try {shown}")
        selected &= np.array([value in values for value in found.values[0]])[found.codes[:, 0]]
    if not selected.any():
        raise EgiError(f"{table.name}: no row has all the values of --where")
    return selected


def _group(
    table: Table,
    corpus: Corpus,
    rows: _Rows,
    keys: list[Column],
    described: list[Column],
    chosen: bool,
) -> tuple[Corpus, list[Column]]:
    """Join the rows that agree on the `keys`, in order; keep the columns that describe a whole."""
    found = meanings_of(table, keys, rows.kept)
    codes = found.codes
    for key, (name, known) in enumerate(zip(found.attributes, found.values, strict=True)):
        if MISSING in known:
            place = corpus.locate(int(np.argmax(codes[:, key] == known.index(MISSING))))
            raise EgiError(f"{place}: this row has no {quote(name)}; fill it in, or delete the row")
    first, groups = distinct_rows(codes.ravel(), np.arange(0, codes.size + 1, codes.shape[1]))
    constant = []
    for column in described:
        values = meanings_of(table, [column], rows.kept).codes
        if np.array_equal(values, values[first][groups]):
            constant.append(column)
        elif chosen:
            raise EgiError(f"{table.name}: {quote(column.name)} changes within a message")
    rows.kept = rows.kept[first]
    origin = corpus.origin and Origin(table.name, corpus.origin.lines[first])
    ordered = corpus.take(np.argsort(groups, kind="stable"))
    offsets = ordered.offsets[offsets_of(np.bincount(groups))]
    return Corpus(ordered.symbols, ordered.tokens, offsets, origin), constant


def _spell_out(corpus: Corpus, keep: set[str]) -> Corpus:
    """Replace each symbol, but for those to `keep` whole, by its characters."""
    spellings = [
        [s] if s in keep else list(unicodedata.normalize("NFC", s)) for s in corpus.symbols
    ]
    return corpus.spelt_out(spellings) if spellings else corpus


def _is_empty(corpus: Corpus) -> Mask:
    return (corpus.lengths == 1) & (corpus.tokens_in([EMPTY])[corpus.offsets[:-1]] == 0)


def _limit(
    corpus: Corpus, rows: _Rows, max_length: int | None, truncate: int | None, distinct: bool
) -> Corpus:
    if max_length is not None:
        short = corpus.lengths <= max_length
        corpus = rows.keep(corpus, short, f"messages over {max_length:,} long")
    if truncate is not None:
        cut = corpus.truncated(truncate)
        corpus = rows.trim(corpus, cut, f"symbols after {truncate:,}").fill_empty()
    if distinct:
        first = np.isin(np.arange(len(corpus)), corpus.distinct_rows()[0])
        corpus = rows.keep(corpus, first, "repeats")
    return corpus


def _report(
    table: Table,
    columns: list[Column],
    described: list[Column],
    rows: int,
    dropped: str,
    result: Conversion,
) -> None:
    def named(columns: list[Column]) -> str:
        ends = [quote(column.name) for column in (columns[0], columns[-1])]
        return f"columns {' to '.join(ends)}" if len(columns) > 1 else ends[0]

    chosen = f", {named(columns)}" * (len(table.names) > 1)
    log.info("read %s rows of %s%s", f"{rows:,}", table.kind, chosen)
    if dropped:
        log.info("dropped %s", dropped)
    corpus, meanings = result
    empty = np.count_nonzero(_is_empty(corpus)) if EMPTY in corpus.symbols else 0
    log.info(
        "kept %s messages of length %s over %s symbols%s%s",
        f"{len(corpus):,}",
        " to ".join(map(str, sorted({corpus.lengths.min(), corpus.lengths.max()}))),
        f"{len(corpus.symbols):,}",
        f", {empty:,} of them {EMPTY}" if empty else "",
        f", with {len(meanings.attributes)} attributes from {named(described)}" if meanings else "",
    )
