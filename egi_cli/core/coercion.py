"""Messages and meanings as notebooks hold them: tensors, arrays, lists, frames and series.

Every public function that takes a corpus or meanings begins in the same way, so that all of them
take the same values and the same `eos` and `drop`:

    def measure(
        corpus: CorpusLike,
        meanings: MeaningsLike,
        *,
        held_out: CorpusLike | None = None,
        eos: Symbol | None = None,
        drop: Symbols = (),
    ) -> float:
        corpus, meanings = as_corpus(corpus, eos, drop), as_meanings(meanings)
        held_out = as_optional_corpus(held_out, eos, drop)

A `Corpus` or `Meanings` passes through at no cost. A function that only hands its messages on
passes `eos` and `drop` with them. No row is ever dropped, so messages and meanings stay aligned:
a message with no symbols left becomes the one symbol `<empty>`.

>>> list(as_corpus(np.array([[3, 7, 0, 5], [0, 2, 2, 2]]), eos=0))
[('3', '7'), ('<empty>',)]
>>> as_meanings([("red", 1), ("blue", 2)])
<Meanings of 2 messages: attribute_1, attribute_2>
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, SupportsIndex

import numpy as np

from egi_cli.core import cells
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings
from egi_cli.core.notation import is_number, plain_number

CorpusLike = Corpus | Iterable[Any]
"""What `as_corpus` takes."""
MeaningsLike = Meanings | Mapping[Any, Any] | Iterable[Any]
"""What `as_meanings` takes."""
Symbol = str | float | SupportsIndex
Symbols = Symbol | Collection[Symbol]

_ATTRIBUTE = "attribute"


def as_corpus(messages: CorpusLike, eos: Symbol | None = None, drop: Symbols = ()) -> Corpus:
    """Messages, each cut before its first `eos`, and without the symbol or symbols `drop`.

    They may be:

    - a tensor or array of integers, (messages, length), or one-hot, (messages, length, symbols);
    - a list or series of strings, of lists, of such a tensor's rows, or of such batches;
    - a frame with a column called `message`, with one column, or with a symbol in each cell.
    """
    corpus = messages if isinstance(messages, Corpus) else _read_messages(messages)
    if eos is not None:
        corpus = corpus.cut_at(spell_symbols(eos)[0])
    corpus = corpus.without(spell_symbols(drop))
    if _holds_floats(messages):
        _refuse_measurements(corpus, messages)
    return corpus.fill_empty()


def as_optional_corpus(
    messages: CorpusLike | None, eos: Symbol | None = None, drop: Symbols = ()
) -> Corpus | None:
    """`as_corpus` for an argument that may be None."""
    return None if messages is None else as_corpus(messages, eos, drop)


def as_meanings(meanings: MeaningsLike) -> Meanings:
    """A meaning for each message. None and NaN are empty cells.

    They may be:

    - a frame, a dictionary of columns, or a list of dictionaries;
    - a tensor, array, series or list of values, or of vectors with a component for each attribute;
    - one-hot vectors, (messages, attributes, values), or side by side in blocks of any widths.
    """
    if isinstance(meanings, Meanings):
        return meanings
    columns: dict[str, list[str]] = {}
    for name, column in _named_columns(meanings):
        for attribute, values in cells.attributes_in(name, _rows(column, "meanings")).items():
            if attribute in columns:
                raise EgiError(f"two attributes of the meanings are called {quote(attribute)}")
            columns[attribute] = cells.tidy_values(values)
    return Meanings.from_columns(columns)


def spell_symbols(symbols: Symbols) -> list[str]:
    """One symbol or several, as a corpus spells them."""
    value = cells.plain(symbols)
    value = value.ravel().tolist() if isinstance(value, np.ndarray) else value
    return list(map(cells.spell, value if isinstance(value, list) else [value]))


def _rows(value: Any, what: str) -> cells.Cells:
    rows = cells.plain(value)
    if not isinstance(rows, list | np.ndarray | Corpus):
        hint = f"`read_{what}` and `convert` read files, and `convert` EGG's interactions"
        raise EgiError(f"the {what} need a row each, and this is a {type(value).__name__}; {hint}")
    return rows


def _read_messages(messages: Any) -> Corpus:
    if not cells.is_frame(messages):
        return cells.messages_in(cells.unbatch(_rows(messages, "messages")))
    names = list(messages.columns)
    called = [i for i, name in enumerate(names) if cells.fold(name) in cells.MESSAGE_NAMES]
    chosen = called or cells.symbol_columns(names) or list(range(len(names)))
    parts = [cells.messages_in(cells.plain(messages.iloc[:, i])) for i in chosen]
    if len(parts) == 1:
        return parts[0]
    numeric = {all(map(is_number, part.symbols)) for part in parts if part.symbols}
    single = all(part.lengths.max(initial=0) <= 1 for part in parts)
    if not parts or called or len(chosen) < len(names) or len(numeric) > 1 or not single:
        shown = ", ".join(quote(str(name)) for name in names[:20])
        raise EgiError(f"choose the messages, as in `frame[column]`, among the columns {shown}")
    return cells.side_by_side(parts)


def _named_columns(meanings: Any) -> Iterable[tuple[str, Any]]:
    if cells.is_frame(meanings) and list(meanings.columns) == list(range(meanings.shape[1])):
        return [(_ATTRIBUTE, cells.plain(meanings))]  # an array in a frame
    if cells.is_frame(meanings) or isinstance(meanings, Mapping):
        return [
            (str(name), column)
            for name, column in meanings.items()
            if name not in cells.INDEX_NAMES
        ]
    rows = _rows(meanings, "meanings")
    if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return [(name, [row.get(name) for row in rows]) for name in names]
    return [(str(getattr(meanings, "name", None) or _ATTRIBUTE), cells.unbatch(rows))]


def _holds_floats(messages: Any) -> bool:
    """Whether this is a tensor, array, series or frame of them, or a list of such."""
    first = messages[0] if isinstance(messages, list | tuple) and messages else messages
    if cells.is_frame(first):
        return all("float" in str(dtype) for dtype in first.dtypes)
    return "float" in str(getattr(first, "dtype", ""))


def _refuse_measurements(corpus: Corpus, messages: Any) -> None:
    """Refuse floating-point numbers that are unlikely to be symbols."""
    if "nan" in corpus.symbols:
        raise EgiError("the messages hold NaN; if it is padding, give drop='nan'")
    for symbol in corpus.symbols:
        if not plain_number(symbol).lstrip("-").isdigit():
            raise EgiError(
                f"{quote(symbol)} is not a whole number, so not a symbol; for scores or"
                " probabilities, take the `argmax` of the last axis"
            )
    matrix = cells.plain(messages) if getattr(messages, "ndim", 0) == 2 else None
    if (
        isinstance(matrix, np.ndarray)
        and np.isin(matrix, (0, 1)).all()
        and (matrix.sum(axis=1) == 1).all()
    ):
        raise EgiError(
            "each row could be one one-hot symbol or a message of 0s and 1s; give its `argmax`"
            " for the first, or integers for the second"
        )
