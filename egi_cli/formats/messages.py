"""Messages: one a line, with white space between the symbols."""

from collections.abc import Iterator

import numpy as np

from egi_cli.core.arrays import batches
from egi_cli.core.corpus import Corpus, Origin, intern
from egi_cli.core.errors import EgiError
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.formats.files import FileName, read_text, write_text


def read_messages(source: FileName) -> Corpus:
    """Read a file of messages. Order and repeats are kept, and blank lines skipped."""
    name, lines = read_text(source)
    distinct, ids = intern(lines)
    filled = np.array([bool(line.strip()) for line in distinct])
    rows = np.flatnonzero(filled[ids])
    if not len(rows):
        raise EgiError(f"{name}: there are no messages in it")
    corpus = Corpus.from_messages(line for line in distinct if line.strip())
    corpus = corpus.take((np.cumsum(filled) - 1)[ids[rows]])
    corpus = Corpus(corpus.symbols, corpus.tokens, corpus.offsets, Origin(name, rows + 1))
    corpus.refuse_longer_than(MAX_LENGTH, "reading")
    return corpus


def write_messages(corpus: Corpus, target: FileName) -> None:
    write_text(_format(corpus), target)


def _format(corpus: Corpus) -> Iterator[str]:
    pieces = np.array([s + end for end in " \n" for s in corpus.symbols], dtype=object)
    for first, last in batches(corpus.offsets, 1 << 18):
        offsets = corpus.offsets[first : last + 1]
        ids = corpus.tokens[offsets[0] : offsets[-1]].copy()
        ids[offsets[1:] - offsets[0] - 1] += len(corpus.symbols)
        yield "".join(pieces[ids].tolist())
