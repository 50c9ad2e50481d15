"""CCL's two passes over a corpus: learning in order, then parsing each distinct message."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from egi_cli.core.arrays import Ids, Mask, batches, offsets_of
from egi_cli.core.coercion import (
    CorpusLike,
    Symbol,
    Symbols,
    as_corpus,
    as_optional_corpus,
    spell_symbols,
)
from egi_cli.core.corpus import Corpus
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import Treebank
from egi_cli.parsers.ccl.kernels.brackets import (
    BRACKETS_PER_WORD,
)
from egi_cli.parsers.ccl.kernels.learning import (
    EVENTS_PER_WORD,
)
from egi_cli.parsers.ccl.kernels.lexicon import (
    Lexicon,
    empty_lexicon,
    with_room,
)
from egi_cli.parsers.ccl.kernels.passes import Text, bracket_batch, learn_batch, workspace

_BATCH = 1 << 15  # symbols between returns to Python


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


def _without_marks(corpus: Corpus, symbols: Sequence[str], stop_marks: Collection[str]) -> Text:
    tokens, marks = corpus.tokens_in(symbols), _marks(corpus, stop_marks)
    if not marks.any():
        return Text(tokens, corpus.offsets, marks)
    kept = ~(marks & np.repeat(_has_words(corpus, marks), corpus.lengths))
    return Text(tokens[kept], offsets_of(kept)[corpus.offsets], np.roll(marks, 1)[kept])


def _learn(text: Text, words: int, progress: Progress) -> Lexicon:
    lexicon = empty_lexicon(words)
    for row, last in batches(text.offsets, _BATCH):
        longest = int(np.diff(text.offsets[row : last + 1]).max())
        while row < last:
            lexicon = with_room(lexicon, EVENTS_PER_WORD * longest)
            row = learn_batch(lexicon, text, row, last, workspace(longest))
        progress("Learning", last, len(text.offsets) - 1)
    return lexicon


def _parse(lexicon: Lexicon, text: Text, progress: Progress) -> Ids:
    """`(row, start, end)` of every bracket."""

    def parse_batch(rows: tuple[int, int]) -> Ids:
        lengths = np.diff(text.offsets[rows[0] : rows[1] + 1])
        spans = np.empty((BRACKETS_PER_WORD * lengths.sum() + len(lengths), 3), dtype=np.int32)
        return spans[: bracket_batch(lexicon, text, *rows, workspace(lengths.max()), spans)].copy()

    found = [np.zeros((0, 3), dtype=np.int32)]
    for spans in map_in_threads(parse_batch, batches(text.offsets, _BATCH)):
        found.append(spans)
        progress("Parsing", spans[-1, 0] + 1, len(text.offsets) - 1)
    return np.concatenate(found)
