"""Messages: one a line, with white space between the symbols."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, batches
from egi_cli.core.corpus import Corpus, Origin, intern
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.limits import MAX_LENGTH, MAX_MESSAGES, MAX_SYMBOLS
from egi_cli.formats import doubts, notation
from egi_cli.formats.files import (
    BYTE_ORDER_MARK,
    FileName,
    Text,
    decode,
    display_name,
    read_blocks,
    write_text,
)

AS_IS_MARK = "# egi messages, format 1.  Every symbol stands as it is written."
"""A line that turns all doubts and respelling off. No written message has its double space."""


class Lines(NamedTuple):
    """The lines of a text that are not blank: the `n`th is `distinct[ids[n]]`, on `numbers[n]`."""

    name: str
    distinct: list[str]
    ids: Ids
    numbers: Indices
    as_is: bool

    def error(self, doubt: doubts.Doubt) -> EgiError:
        line = 0 if doubt.kind is doubts.Kind.TITLED else doubt.line
        return doubt.error(self.name, self.number_of(line))

    def number_of(self, distinct_line: int) -> int:
        return int(self.numbers[np.argmax(self.ids == distinct_line)])


def read_messages(source: FileName) -> Corpus:
    """Read a file of messages. Order and repeats are kept, and blank lines skipped.

    Integers may be typed as `3,7`, `[3, 7]` or `3.0 7.0`. A file that could be read in two ways
    raises an `EgiError` with the `egi convert` call that settles it.
    """
    name = display_name(source)
    lines = filled_lines(decode(_read_text_bytes(source), name))
    distinct = _parse_distinct(lines)
    kept = distinct.lengths[lines.ids] > 0  # `[]` is as good as a blank line
    corpus = notation.repeat_rows(distinct, lines.ids[kept], Origin(name, lines.numbers[kept]))
    refuse_past_limits(corpus, name)
    return corpus


def write_messages(corpus: Corpus, target: FileName, *, mark_doubtful: bool = True) -> None:
    """Write a message a line, under `AS_IS_MARK` if they would not read back the same without.

    Without `mark_doubtful`, only messages that would be misread get the mark, and not those that
    would be refused.
    """
    for symbol in filter(re.compile("[\0\ud800-\udfff]").search, corpus.symbols):
        raise EgiError(f"the symbol {quote(symbol)} cannot be written as UTF-8 text")
    chunks = list(_format(corpus))
    respelt, doubted = _foresee_reading(corpus, chunks)
    marked = respelt or (doubted and mark_doubtful)
    write_text([AS_IS_MARK + "\n", *chunks] if marked else chunks, target)


def filled_lines(text: Text) -> Lines:
    distinct, ids = intern(text.lines)
    filled = [bool(line.strip()) and AS_IS_MARK not in line for line in distinct]
    as_is = any(AS_IS_MARK in line for line in distinct)
    rows = np.flatnonzero(np.array(filled)[ids])
    if not len(rows):
        raise EgiError(f"{text.name}: there are no messages in it")
    distinct = [line for line, keep in zip(distinct, filled, strict=True) if keep]
    renumbered = np.cumsum(filled, dtype=np.int32) - 1
    return Lines(text.name, distinct, renumbered[ids[rows]], rows + 1, as_is)


def refuse_past_limits(corpus: Corpus, name: str) -> None:
    if not len(corpus):
        raise EgiError(f"{name}: there are no messages in it")
    if len(corpus) > MAX_MESSAGES:
        raise _too_many_messages(name)
    if len(corpus.symbols) > MAX_SYMBOLS:
        raise _too_many_symbols(name)
    corpus.refuse_longer_than(MAX_LENGTH, "reading")


def _read_text_bytes(source: FileName) -> bytes:
    """Stop at once at a binary file, and as soon as too many lines are not blank."""
    blocks: list[bytes] = []
    lines = 0
    for block in read_blocks(source):
        if not blocks and (doubt := doubts.doubt_bytes(block)):
            raise doubt.error(display_name(source))
        blocks.append(block)
        text = block.translate(bytes.maketrans(b"\r", b"\n"), b" \t")
        ends = np.frombuffer(text, np.uint8) == ord("\n")
        lines += int(np.count_nonzero(ends[1:] > ends[:-1]))
        if lines > MAX_MESSAGES + 1:  # one may be `AS_IS_MARK`
            raise _too_many_messages(display_name(source))
    return b"".join(blocks)


def _parse_distinct(lines: Lines) -> Corpus:
    """A row for each distinct line."""
    numbers = notation.Survey([], 0) if lines.as_is else notation.survey(lines.distinct)
    if not lines.as_is and (doubt := doubts.doubt_lines(lines.distinct, numbers)):
        raise lines.error(doubt)
    texts = notation.unpunctuate(lines.distinct) if numbers.needs_respelling else lines.distinct
    _refuse_huge_lines(texts, lines)
    words, tokens, offsets = notation.tokenise(texts, MAX_SYMBOLS)
    if len(words) > MAX_SYMBOLS:
        raise _too_many_symbols(lines.name)
    corpus = Corpus.from_arrays(words, tokens, offsets)
    if numbers.needs_respelling:
        corpus = notation.respell(corpus, list(map(notation.plain_number, corpus.symbols)))
    if not lines.as_is and (
        doubt := doubt_symbols(corpus, may_be_unspaced(corpus, lines.distinct[0]))
    ):
        raise doubt.error(lines.name)
    return corpus


def may_be_unspaced(corpus: Corpus, first_text: str = "") -> bool:
    """Whether no message has two symbols, and no brackets show that each is meant as one."""
    return bool(corpus.lengths.max(initial=0) == 1) and not re.match(r"\s*\[[0-9]", first_text)


def doubt_symbols(corpus: Corpus, unspaced: bool) -> doubts.Doubt | None:
    doubt = doubts.doubt_numbers(corpus.symbols)
    return doubt or (
        doubts.doubt_lone_symbols(corpus.symbols) if unspaced and corpus.symbols else None
    )


def _refuse_huge_lines(texts: list[str], lines: Lines) -> None:
    """Refuse a line that is far past the limit without splitting all of it."""
    far = 50 * MAX_LENGTH
    for row in np.flatnonzero(np.fromiter(map(len, texts), np.int64) > 2 * far).tolist():
        if len(texts[row].split(maxsplit=far)) > far:
            raise EgiError(
                f"{lines.name}:{lines.number_of(row)}: a message of over {far:,} symbols is past"
                f" the limit of {MAX_LENGTH:,}; put one message on each line, or shorten it with"
                f" `egi convert --truncate {MAX_LENGTH}`"
            )


def _too_many_messages(name: str) -> EgiError:
    return EgiError(
        f"{name}: it is past the limit of {MAX_MESSAGES:,} messages;"
        f" take a sample, as with `shuf -n {MAX_MESSAGES}`"
    )


def _too_many_symbols(name: str) -> EgiError:
    return EgiError(
        f"{name}: it is past the limit of {MAX_SYMBOLS:,} distinct symbols;"
        " if they are strings of characters, use `egi convert --chars`"
    )


def _foresee_reading(corpus: Corpus, chunks: list[str]) -> tuple[bool, bool]:
    """Whether the reader would respell this text of the corpus, and whether it would refuse it."""
    doubt = doubt_symbols(corpus, may_be_unspaced(corpus))
    if re.fullmatch(f"[0-9{doubts.JOINER}]*", "".join(corpus.symbols)):
        return False, bool(doubt)
    lines = list(dict.fromkeys(line for chunk in chunks for line in chunk.splitlines()))
    numbers = notation.survey(lines)
    doubt = doubt or doubts.doubt_bytes(lines[0].encode()) or doubts.doubt_lines(lines, numbers)
    return numbers.needs_respelling, bool(doubt)


def _format(corpus: Corpus) -> Iterator[str]:
    symbols = [" " * s.startswith(BYTE_ORDER_MARK) + s for s in corpus.symbols]  # or it is dropped
    pieces = np.array([s + end for end in " \n" for s in symbols], dtype=object)
    for first, last in batches(corpus.offsets, 1 << 18):
        offsets = corpus.offsets[first : last + 1]
        ids = corpus.tokens[offsets[0] : offsets[-1]].copy()
        ids[offsets[1:] - offsets[0] - 1] += len(corpus.symbols)
        yield "".join(pieces[ids].tolist())
