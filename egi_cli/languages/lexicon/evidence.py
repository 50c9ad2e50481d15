"""How far each entry can be trusted."""

from dataclasses import replace

import numpy as np

from egi_cli.core.arrays import Floats, Indices, offsets_of, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import LEVEL, MIN_PRECISION, Lexicon
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress
from egi_cli.languages.lexicon.entries import Collected
from egi_cli.languages.lexicon.kernels.seeds import count_together
from egi_cli.languages.lexicon.kernels.tables import Pairs
from egi_cli.languages.lexicon.reading import entry_values, read_messages


def assess(
    found: Collected,
    corpus: Corpus,
    meanings: Meanings,
    pairs: Pairs,
    counts: Indices,
    progress: Progress,
) -> Lexicon:
    """The lexicon with each entry's `precision`, `p` and `reliable`."""
    lexicon = found.lexicon
    if not lexicon.entries:
        return lexicon
    precisions = _precisions(lexicon, corpus, meanings, counts, progress)
    entries = tuple(
        entry._replace(
            precision=None if np.isnan(precision) else precision,
            p=p,
            reliable=p <= LEVEL and precision >= MIN_PRECISION,
        )
        for entry, precision, p in zip(
            lexicon.entries,
            precisions.tolist(),
            _p_values(found, corpus, pairs, counts).tolist(),
            strict=True,
        )
    )
    return replace(lexicon, entries=entries)


def _precisions(
    lexicon: Lexicon, corpus: Corpus, meanings: Meanings, counts: Indices, progress: Progress
) -> Floats:
    _, rows, entries = read_messages(lexicon, corpus, progress)
    right = np.ones(len(rows), bool)
    for attribute, names, truth, values in zip(
        lexicon.attributes, meanings.values, meanings.codes.T, entry_values(lexicon).T, strict=True
    ):
        number = {value: i for i, value in enumerate(attribute.values)}
        expected = np.array([number.get(name, -1) for name in names])[truth[rows]]
        right &= (values[entries] < 0) | (values[entries] == expected)
    read = np.bincount(entries, counts[rows], len(lexicon.entries))
    hits = np.bincount(entries, counts[rows] * right, len(read))
    return np.divide(hits, read, out=np.full(len(read), np.nan), where=read > 0)


def _p_values(found: Collected, corpus: Corpus, pairs: Pairs, counts: Indices) -> Floats:
    """Fisher's exact test of each entry's form, anywhere or at its usual place, against its sense.

    Any form could have been paired with any sense, so the chance is multiplied by the number of
    such pairs that are common enough to reach it (after Tarone 1990).
    """
    entries, total = found.lexicon.entries, found.lexicon.messages
    uses, occasions, places = np.array([(e.count, e.occasions, e.position) for e in entries]).T
    order = np.argsort(found.forms, kind="stable")[(found.forms < 0).sum() :]
    bounds = offsets_of(np.bincount(found.forms[order], minlength=pairs.forms.max() + 1))
    table, listed = np.zeros((len(entries), 4), np.int64), np.zeros((len(order), 4), np.int64)
    count_together(pairs, counts, bounds, found.senses[order], places[order].astype("i4"), listed)
    table[order] = listed
    messages = corpus.distinct_rows()
    message_sizes = np.bincount(messages[1], counts).astype(np.int64)
    if long := np.flatnonzero(found.forms < 0).tolist():
        sizes = dict(zip(corpus.take(messages[0]), message_sizes.tolist(), strict=True))
        for entry in long:
            size = sizes[entries[entry].form]
            table[entry] = [size, min(size, uses[entry])] * 2

    log_factorials = np.concatenate(([0], np.cumsum(np.log(np.arange(1, total + 1)))))
    anywhere = _log_tail(log_factorials, table[:, 0], occasions, table[:, 1])
    in_place = _log_tail(log_factorials, table[:, 2], occasions, table[:, 3])
    weights = np.broadcast_to(counts[row_numbers(pairs.offsets), None], pairs.forms.shape)
    form_sizes = np.bincount(pairs.forms[pairs.forms >= 0], weights[pairs.forms >= 0])
    sense_sizes = np.bincount(pairs.senses, counts[row_numbers(pairs.sense_offsets)])
    rivals = _Rivals(log_factorials, np.append(form_sizes, message_sizes), sense_sizes)
    longest = corpus.lengths.max()
    bounds = np.minimum(anywhere + rivals(anywhere), in_place + rivals(in_place) + np.log(longest))
    return np.exp(np.minimum(0, bounds))


def _log_choose(log_factorials: Floats, n: Indices | int, k: Indices) -> Floats:
    return log_factorials[n] - log_factorials[k] - log_factorials[n - k]


def _log_tail(log_factorials: Floats, forms: Indices, senses: Indices, both: Indices) -> Floats:
    """A close upper bound on the hypergeometric tail: its terms fall faster than the first two."""
    total = len(log_factorials) - 1
    first = (
        _log_choose(log_factorials, senses, both)
        + _log_choose(log_factorials, total - senses, forms - both)
        - _log_choose(log_factorials, total, forms)
    )
    ratio = (forms - both) * (senses - both) / ((both + 1) * (total - forms - senses + both + 1))
    return np.where(ratio < 1, first - np.log1p(-np.where(ratio < 1, ratio, 0)), 0)


class _Rivals:
    """The log of how many pairs of a form and a sense could reach each log chance."""

    def __init__(self, log_factorials: Floats, forms: Indices, senses: Indices) -> None:
        total = len(log_factorials) - 1
        (rows, row_counts), (columns, column_counts) = (
            np.unique(np.minimum(sizes, total).astype(np.int64), return_counts=True)
            for sizes in (forms, senses)
        )
        small, large = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        least = _log_choose(log_factorials, large, small) - _log_choose(
            log_factorials, total, small
        )
        order = np.argsort(least, axis=None)
        self._least = least.ravel()[order]
        self._counts = offsets_of(np.outer(row_counts, column_counts).ravel()[order])

    def __call__(self, chances: Floats) -> Floats:
        return np.log(self._counts[np.searchsorted(self._least, chances + 1e-9)].clip(1))
