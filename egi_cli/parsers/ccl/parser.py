"""CCL's two passes over a corpus: learning in order, then parsing each distinct message."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask, batches, offsets_of
from egi_cli.core.coercion import (
    CorpusLike,
    Symbol,
    Symbols,
    as_corpus,
    as_optional_corpus,
    spell_symbols,
)
from egi_cli.core.corpus import Corpus
from egi_cli.core.kernels import kernel
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import Treebank
from egi_cli.parsers.ccl.brackets import (
    BRACKETS_PER_WORD,
    BracketSpace,
    bracket_space,
    write_brackets,
)
from egi_cli.parsers.ccl.learning import (
    BOUNDARY,
    EVENT,
    EVENTS_PER_WORD,
    OFFER,
    learn,
    note_left,
    note_right,
)
from egi_cli.parsers.ccl.lexicon import NONE, Lexicon, Records, empty_lexicon, has_room, with_room
from egi_cli.parsers.ccl.linking import CANDIDATE, link_word
from egi_cli.parsers.ccl.links import POSITION, begin_word, finish_word

_BATCH = 1 << 15  # symbols between returns to Python


class _Text(NamedTuple):
    """Messages without their stop marks, in the lexicon's numbering."""

    tokens: Ids
    offsets: Indices
    after_mark: Mask


class _Workspace(NamedTuple):
    words: Records
    candidates: Records
    events: Records
    offers: Records
    brackets: BracketSpace


def parse_ccl(
    corpus: CorpusLike,
    *,
    learn: CorpusLike | None = None,
    stop_marks: Symbols = (),
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Treebank:
    """Bracket each message with a lexicon learnt from `learn`, or from the corpus itself.

    Stop marks part their neighbours and are left out of the trees. A message of nothing but
    marks teaches nothing, and keeps them in a flat tree.
    """
    corpus, learn = as_corpus(corpus, eos, drop), as_optional_corpus(learn, eos, drop)
    stop_marks = spell_symbols(stop_marks)
    lessons = corpus if learn is None else learn
    for messages in corpus, lessons:
        messages.refuse_longer_than(MAX_LENGTH, "parse-ccl")
    symbols = tuple(dict.fromkeys(lessons.symbols + corpus.symbols))
    if stop_marks:
        lessons = lessons.take(_has_words(lessons, _marks(lessons, stop_marks)))
    lexicon = _learn(_without_marks(lessons, symbols, stop_marks), len(symbols), progress)

    first, inverse = corpus.distinct_rows()
    text = _without_marks(corpus.take(first), symbols, stop_marks)
    words = Corpus.from_arrays(symbols, text.tokens, text.offsets)
    trees = Treebank.from_spans(words, *_parse(lexicon, text, progress).T).brackets().take(inverse)
    return replace(trees, corpus=replace(trees.corpus, origin=corpus.origin))


def _marks(corpus: Corpus, stop_marks: Collection[str]) -> Mask:
    return np.array([symbol in stop_marks for symbol in corpus.symbols], dtype=bool)[corpus.tokens]


def _has_words(corpus: Corpus, marks: Mask) -> Mask:
    return np.diff(offsets_of(marks)[corpus.offsets]) < corpus.lengths


def _without_marks(corpus: Corpus, symbols: Sequence[str], stop_marks: Collection[str]) -> _Text:
    tokens, marks = corpus.tokens_in(symbols), _marks(corpus, stop_marks)
    if not marks.any():
        return _Text(tokens, corpus.offsets, marks)
    kept = ~(marks & np.repeat(_has_words(corpus, marks), corpus.lengths))
    return _Text(tokens[kept], offsets_of(kept)[corpus.offsets], np.roll(marks, 1)[kept])


def _workspace(length: int) -> _Workspace:
    return _Workspace(
        np.zeros(length, POSITION),
        np.zeros(length, CANDIDATE),
        np.zeros(EVENTS_PER_WORD * length, EVENT),
        np.zeros(2 * length, OFFER),
        bracket_space(length),
    )


def _learn(text: _Text, words: int, progress: Progress) -> Lexicon:
    lexicon, no_spans = empty_lexicon(words), np.zeros((0, 3), dtype=np.int32)
    for row, last in batches(text.offsets, _BATCH):
        longest = int(np.diff(text.offsets[row : last + 1]).max())
        while row < last:
            lexicon = with_room(lexicon, EVENTS_PER_WORD * longest)
            row = _read(lexicon, text, row, last, _workspace(longest), no_spans)
        progress("Learning", last, len(text.offsets) - 1)
    return lexicon


def _parse(lexicon: Lexicon, text: _Text, progress: Progress) -> Ids:
    """`(row, start, end)` of every bracket."""

    def parse_batch(rows: tuple[int, int]) -> Ids:
        lengths = np.diff(text.offsets[rows[0] : rows[1] + 1])
        spans = np.empty((BRACKETS_PER_WORD * lengths.sum() + len(lengths), 3), dtype=np.int32)
        return spans[: _read(lexicon, text, *rows, _workspace(lengths.max()), spans)].copy()

    found = [np.zeros((0, 3), dtype=np.int32)]
    for spans in map_in_threads(parse_batch, batches(text.offsets, _BATCH)):
        found.append(spans)
        progress("Parsing", spans[-1, 0] + 1, len(text.offsets) - 1)
    return np.concatenate(found)


@kernel
def _read(
    lexicon: Lexicon, text: _Text, first: int, last: int, space: _Workspace, spans: Ids
) -> int:
    """Link the words of messages `first:last`, and either learn from them or bracket them.

    Given room in `spans`, it writes the brackets there and returns their number. Given none, it
    learns, and returns the row that it reached: `last`, unless the lexicon has filled up.
    """
    words, candidates, events, offers, brackets = space
    learning = len(spans) == 0
    clock = written = 0
    for row in range(first, last):
        start = text.offsets[row]
        length = text.offsets[row + 1] - start
        if learning and not has_room(lexicon, EVENTS_PER_WORD * length):
            return row
        noted = 0
        for k in range(length):
            begin_word(words, k, text.tokens[start + k])
            parted = k == 0 or text.after_mark[start + k]
            if not parted:
                clock = link_word(lexicon.points, words, candidates, k, clock)
            if learning:
                left_event = noted
                right_event = note_left(words, k, events, noted)
                noted = note_right(words, k - 1, words[k].parent, k, events, right_event)
                if parted and k > 0:
                    events[left_event].target = events[right_event].target = BOUNDARY
            finish_word(words, k)
        if learning:
            noted = note_right(words, length - 1, NONE, BOUNDARY, events, noted)
            learn(lexicon, words, length, events, noted, offers)
        else:
            written = write_brackets(words, length, brackets, row, spans, written)
    return last if learning else written
