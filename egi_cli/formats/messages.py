"""Messages: one a line, with white space between the symbols.

A line means the same wherever it stands. A look at the whole file may only refuse it or add a
remark, and nothing but messages is written.
"""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.core import notation
from egi_cli.core.arrays import batches
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import EMPTY, Corpus, intern
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.limits import MAX_LENGTH, MAX_MESSAGES, MAX_SYMBOLS
from egi_cli.formats import ambiguity
from egi_cli.formats.files import FileName, Text, decode, display_name, read_blocks, write_text
from egi_cli.formats.lines import Lines, filled_lines

FORMAT_1_MARK = "# egi messages, format 1.  Every symbol stands as it is written."
"""A file with this line, which release 0.1.0 wrote, is only split at white space."""

log = logging.getLogger(__name__)


class MessageLines(NamedTuple):
    """A file's lines, and the kind of each distinct one."""

    lines: Lines
    kinds: notation.LineKinds
    as_is: bool

    @classmethod
    def of(cls, text: Text, as_is: bool = False) -> "MessageLines":
        lines = filled_lines(text)
        unmarked = lines.keep([FORMAT_1_MARK not in line for line in lines.distinct])
        if not unmarked.distinct:
            raise EgiError(f"{text.name}: there are no messages in it")
        kinds, as_is = notation.classify(unmarked.distinct), as_is or unmarked is not lines
        return cls(unmarked, kinds.as_typed() if as_is else kinds, as_is)

    @property
    def vouched(self) -> bool:
        """Whether the user or egi has said that odd symbols are meant."""
        return self.as_is or bool(self.kinds.literal.any())

    def examine(self) -> ambiguity.Ambiguity | None:
        return None if self.as_is else ambiguity.examine_lines(self.lines.distinct, self.kinds)

    def error(self, found: ambiguity.Ambiguity) -> EgiError:
        return found.error(self.lines.name, self.lines.number_of(found.line))

    def messages(self, max_symbols: float = np.inf) -> Corpus:
        """A row for each line, which may be empty."""
        distinct = notation.split_lines(self.lines.distinct, self.kinds, max_symbols)
        if len(distinct.symbols) > max_symbols or len(distinct) < len(self.lines.distinct):
            raise _too_many_symbols(self.lines.name)
        return distinct.repeat(self.lines.ids, self.lines.origin)


def read_messages(source: FileName) -> Corpus:
    """Read a file of messages. Order and repeats are kept, and blank lines skipped.

    Integers may be typed as `3,7`, `[3, 7]` or `3.0 7.0`. A file that could be read in two ways
    raises an `EgiError` with the `egi convert` call that settles it.
    """
    name = display_name(source)
    data = read_within_limit(source)
    for signature, kind in ambiguity.SIGNATURES.items():
        if data.startswith(signature):
            call = ambiguity.convert_call(name)
            raise EgiError(f"{name}: this is {kind}, not text; `{call}` reads it")
    text = MessageLines.of(decode(data, name))
    del data
    if found := text.examine():
        raise text.error(found)
    _refuse_huge_lines(text.lines)
    corpus = text.messages(MAX_SYMBOLS).fill_empty()
    if not text.vouched and (found := ambiguity.examine_symbols(corpus.symbols)):
        raise found.error(name)
    refuse_past_limits(corpus, name)
    remark_on_symbols(corpus, name)
    return corpus


def write_messages(
    corpus: CorpusLike, target: FileName, *, eos: Symbol | None = None, drop: Symbols = ()
) -> None:
    r"""Write a message a line. A line that could be misread begins with `\&`."""
    corpus = as_corpus(corpus, eos, drop)
    for symbol in filter(re.compile("[\0\ud800-\udfff]").search, corpus.symbols):
        raise EgiError(f"the symbol {quote(symbol)} cannot be written as UTF-8 text")
    chunks = _format(corpus)
    if all(map(re.compile(f"[0-9_]+|{EMPTY}").fullmatch, corpus.symbols)):
        write_text(chunks, target)
        return
    distinct, ids = intern([line for chunk in chunks for line in chunk[:-1].split("\n")])
    lines = np.array([line + "\n" for line in distinct], dtype=object)
    marked = ambiguity.must_be_literal(distinct, corpus.symbols)
    lines[marked] = notation.LITERAL + lines[marked]
    write_text(["".join(lines[ids].tolist())], target)


def refuse_past_limits(corpus: Corpus, name: str) -> None:
    if len(corpus) > MAX_MESSAGES:
        raise _too_many_messages(name)
    if len(corpus.symbols) > MAX_SYMBOLS:
        raise _too_many_symbols(name)
    corpus.refuse_longer_than(MAX_LENGTH, "reading")


def remark_on_symbols(corpus: Corpus, name: str) -> None:
    """Say so if the messages could be strings of characters, or lists with loose commas."""
    odd = [symbol for symbol in corpus.symbols if not symbol.isdigit()]
    if odd in ([","], [";"]):
        note = "%s: %s stands alone, so it is a symbol; `%s --drop '%s'` leaves it out"
        log.warning(note, name, quote(odd[0]), ambiguity.convert_call(name), odd[0])
    if len(corpus.tokens) == len(corpus):
        longest = max((symbol for symbol in corpus.symbols if symbol != EMPTY), key=len, default="")
        if len(longest) > 1:
            note = "%s: each message is one symbol, such as %s; `%s --chars` parts the characters"
            log.warning(note, name, quote(longest), ambiguity.convert_call(name))


def read_within_limit(source: FileName, exempt: tuple[bytes, ...] = ()) -> bytes:
    """Stop as soon as too many lines are not blank, unless the file is binary or begins so."""
    blocks: list[bytes] = []
    lines = 0
    for block in read_blocks(source):
        blocks.append(block)
        if blocks[0].startswith((*ambiguity.SIGNATURES, *exempt)):
            continue
        text = block.translate(bytes.maketrans(b"\r", b"\n"), b" \t")
        ends = np.frombuffer(text, np.uint8) == ord("\n")
        lines += int(np.count_nonzero(ends[1:] > ends[:-1]))
        if lines > MAX_MESSAGES + 1:  # one may be `FORMAT_1_MARK`
            raise _too_many_messages(display_name(source))
    return b"".join(blocks)


def _refuse_huge_lines(lines: Lines) -> None:
    """Refuse a line that is far past the limit without splitting all of it."""
    far, texts = 50 * MAX_LENGTH, lines.distinct
    for row in np.flatnonzero(np.fromiter(map(len, texts), np.int64) > 2 * far).tolist():
        if len(texts[row].replace(",", " ").split(maxsplit=far)) > far:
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


def _format(corpus: Corpus) -> Iterator[str]:
    pieces = np.array([s + end for end in " \n" for s in corpus.symbols], dtype=object)
    for first, last in batches(corpus.offsets, 1 << 18):
        offsets = corpus.offsets[first : last + 1]
        ids = corpus.tokens[offsets[0] : offsets[-1]].copy()
        ids[offsets[1:] - offsets[0] - 1] += len(corpus.symbols)
        yield "".join(pieces[ids].tolist())
