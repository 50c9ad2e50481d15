"""Translating between messages and meanings with a lexicon."""

import logging
from typing import overload

import numpy as np

from egi_cli.core.cells import column_named
from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.lexicon import Lexicon
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress, silent
from egi_cli.languages.lexicon.speaking import Speaker

log = logging.getLogger(__name__)


@overload
def translate(
    lexicon: Lexicon,
    corpus: CorpusLike,
    *,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Meanings: ...


@overload
def translate(
    lexicon: Lexicon, *, meanings: MeaningsLike, progress: Progress = silent
) -> Corpus: ...


def translate(
    lexicon: Lexicon,
    corpus: CorpusLike | None = None,
    *,
    meanings: MeaningsLike | None = None,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Meanings | Corpus:
    """The meaning of each message or, given `meanings`, the message for each meaning.

    A value that cannot be read is `""`, and a meaning that cannot be said is `<empty>`.
    """
    if corpus is not None and meanings is None:
        return _understand(lexicon, as_corpus(corpus, eos, drop), progress)
    if meanings is not None and corpus is None:
        return _speak(lexicon, as_meanings(meanings), progress)
    raise EgiError("give either messages or meanings to translate")


def _understand(lexicon: Lexicon, corpus: Corpus, progress: Progress) -> Meanings:
    from egi_cli.languages.lexicon.reading import read_messages  # speaking needs no Numba

    first, copies = corpus.distinct_rows()
    reading = read_messages(lexicon, corpus.take(first), progress)
    values = reading.values[copies]
    # An attribute that meanings often lack is missed only where nothing at all was read.
    needed = [sum(a.values.values()) > 0.9 * lexicon.messages for a in lexicon.attributes]
    nothing = (values < 0).all(axis=1)
    gaps = (values[:, needed] < 0).any(axis=1) | nothing
    if gaps.any():
        log.info(
            f"{gaps.sum():,} of {len(corpus):,} messages are not fully translated"
            f" ({nothing.sum():,} not at all), and leave cells empty; the first is"
            f" {corpus.locate(int(gaps.argmax()))}"
        )
    names = tuple(attribute.name for attribute in lexicon.attributes)
    return Meanings(names, tuple(("", *a.values) for a in lexicon.attributes), values + 1)


def _speak(lexicon: Lexicon, meanings: Meanings, progress: Progress) -> Corpus:
    names = [attribute.name for attribute in lexicon.attributes]
    given = [column_named(name, meanings.attributes) or "" for name in names]
    if "" in given:
        lacking, known = quote(names[given.index("")]), ", ".join(map(quote, names))
        raise EgiError(f"the meanings have no {lacking}; the lexicon needs {known}")
    if extra := [name for name in meanings.attributes if name not in given]:
        log.info("the lexicon does not know %s, which goes unsaid", ", ".join(map(quote, extra)))
    meanings = meanings.select(list(map(meanings.attributes.index, given)))
    first, copies = meanings.distinct_rows()
    speaker, messages = Speaker(lexicon), []
    for done, codes in enumerate(meanings.codes[first].tolist()):
        messages.append(speaker.say([v[c] for v, c in zip(meanings.values, codes, strict=True)]))
        progress("Translating", done, len(first))
    gaps = np.array([message is None for message in messages], bool)[copies]
    if gaps.any():
        log.info(
            f"{gaps.sum():,} of {len(meanings):,} meanings cannot be said, and are <empty>;"
            f" the first is meaning {gaps.argmax() + 1:,}"
        )
    return as_corpus([message or [] for message in messages]).take(copies)
