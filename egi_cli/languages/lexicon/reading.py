"""From messages to meanings."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import (
    Floats,
    Ids,
    Indices,
    batches,
    column_numbers,
    offsets_of,
    row_numbers,
)
from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import Attribute, Lexicon, fixed_order
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.languages.lexicon.habits import place_weights
from egi_cli.languages.lexicon.kernels.lattice import DISORDER
from egi_cli.languages.lexicon.kernels.reading import BLANK, EXACT, GUESS, SLIP, Reader, beams, read
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM

_BATCH_SYMBOLS = 20_000
_WILDCARD = -1
_USES_TO_MEND = 3  # rarer entries are read only as they are spelt
_RAREST_SLIP = 1e-3
_RAREST_STRAY = 1e-3


class Reading(NamedTuple):
    values: Ids
    """(message, attribute): the number of the value in `Attribute.values`, or -1."""
    rows: Indices
    """The message of each entry that was read,"""
    entries: Ids
    """and that entry."""


class _Spelling(NamedTuple):
    symbols: tuple[int, ...]
    entry: int
    kind: int
    score: float


def read_messages(lexicon: Lexicon, corpus: Corpus, progress: Progress = silent) -> Reading:
    """The likeliest values. An attribute with no form gets the value that is usually unsaid."""
    reader, chosen = _reader(lexicon), np.full(len(corpus.tokens), -1, np.int32)
    tokens = corpus.tokens_in(list(lexicon.strays))
    tokens[tokens < 0] = len(lexicon.strays)

    def work(rows: tuple[int, int]) -> int:
        offsets = corpus.offsets[rows[0] : rows[1] + 1]
        read(reader, tokens, offsets, beams(int(np.diff(offsets).max())), chosen)
        return rows[1]

    for done in map_in_threads(work, batches(corpus.offsets, _BATCH_SYMBOLS)):
        progress("Translating", done, len(corpus))
    owners = row_numbers(corpus.offsets)
    defaults = [_default(attribute, lexicon.messages) for attribute in lexicon.attributes]
    values = np.tile(np.array(defaults, np.int32), (len(corpus), 1))
    steps, blanks = np.flatnonzero(chosen >= 0), np.flatnonzero(chosen < -1)
    for attribute, column in enumerate(reader.values.T):
        values[owners[blanks[column[-2 - chosen[blanks]] >= 0]], attribute] = -1
        telling = steps[column[chosen[steps]] >= 0]
        values[owners[telling], attribute] = column[chosen[telling]]
    return Reading(values, owners[steps], chosen[steps])


def entry_values(lexicon: Lexicon) -> Ids:
    """(entry, attribute): the number of its value in `Attribute.values`, or -1."""
    columns = {
        attribute.name: (column, {value: i for i, value in enumerate(attribute.values)})
        for column, attribute in enumerate(lexicon.attributes)
    }
    values = np.full((len(lexicon.entries), len(columns)), -1, np.int32)
    for row, entry in enumerate(lexicon.entries):
        for name, value in entry.meaning.items():
            values[row, columns[name][0]] = columns[name][1][value]
    return values


def _default(attribute: Attribute, messages: int) -> int:
    """The number of the value that silence about an attribute points to, or -1."""
    silences = messages - sum(attribute.values.values()) + sum(attribute.unsaid.values())
    for number, (value, count) in enumerate(attribute.values.items()):
        if attribute.unsaid.get(value, 0) > max(0.75 * silences, 0.5 * count):
            return number
    return -1


def _reader(lexicon: Lexicon) -> Reader:
    attributes, entries, total = lexicon.attributes, lexicon.entries, lexicon.messages
    values, bits = entry_values(lexicon), 1 << np.arange(len(attributes))
    leads = (values >= 0).argmax(axis=1).astype(np.int32)
    counts, occasions, position, there = (
        np.array([(e.count, e.occasions, e.position, e.at_position) for e in entries], float)
        .reshape(-1, 4)
        .T
    )
    # Each value's chance is taken against its attribute's typical one, so that ways which have
    # said more and less so far can be compared.
    priors, unread, again = np.zeros(len(entries)), [], []
    for attribute, column in zip(attributes, values.T, strict=True):
        sizes = np.array([*attribute.values.values(), 0]) + 1e-9
        chances = np.log(sizes / total)
        typical = sizes @ chances / sizes.sum() if attribute.values else 0.0
        priors += np.where(column >= 0, chances[column] - typical, 0)
        silence = max([total - sizes.sum(), *attribute.unsaid.values(), 0]) + 0.05
        unread.append(np.log(silence / total) - typical)
        again.append(np.log((attribute.again + 0.05) / (sizes.sum() + 1)))
    scores = np.log(np.minimum(1, counts**2 / (counts + 1) / (occasions + 1))) + priors

    spellings = list(_spellings(lexicon, scores, (values >= 0) @ bits))
    lengths = np.array([len(spelling.symbols) for spelling in spellings], np.int64)
    symbols = np.fromiter(chain.from_iterable(s.symbols for s in spellings), np.int64)
    owners, offsets = row_numbers(offsets_of(lengths)), offsets_of(lengths)
    rng = np.random.default_rng(0)
    codes = rng.integers(-(2**63), 2**63, len(lexicon.strays) + 2)
    powers = rng.integers(-(2**63), 2**63, lengths.max(initial=0)) | 1
    keys = np.zeros(len(spellings), np.int64)
    np.add.at(keys, owners, codes[symbols] * powers[column_numbers(offsets)])
    spans = np.zeros(len(powers) + 1, np.int32)
    spans[lengths], spans[lengths[owners[symbols == _WILDCARD]]] = 1, 2
    size = 4 << len(spellings).bit_length()
    order = np.argsort(buckets := keys >> 20 & size - 1, kind="stable")
    entry, kind, score = np.array([s[1:] for s in spellings]).reshape(-1, 3)[order].T

    strays = np.array([*lexicon.strays.values(), 0], float)
    rate = max(_RAREST_STRAY, strays.sum() / (strays.sum() + counts.sum() + total))
    positions = np.zeros((max(len(a.positions) for a in attributes) + 1, len(attributes)))
    for column, attribute in enumerate(attributes):
        positions[: len(attribute.positions), column] = attribute.positions
    elsewhere = np.minimum(1, 10 * (counts - there + 0.5) / counts)
    return Reader(
        codes=codes,
        powers=powers,
        spans=spans,
        buckets=offsets_of(np.bincount(buckets, minlength=size)),
        keys=keys[order],
        entry=entry.astype(np.int32),
        kind=kind.astype(np.int32),
        score=np.ascontiguousarray(score),
        masks=(values >= 0) @ bits,
        leads=leads,
        values=values,
        position=position.astype(np.int32),
        elsewhere=np.log(elsewhere),
        stray=np.log(rate * (strays + 1) / (strays + 1).sum()),
        place=np.log(place_weights(positions)),
        later=fixed_order(lexicon.precedence()) @ bits,
        again=np.minimum(0, np.array(again))[leads] - priors,
        unread=np.array(unread),
        disorder=float(np.log(DISORDER)),
    )


def _spellings(lexicon: Lexicon, scores: Floats, masks: Indices) -> Iterator[_Spelling]:
    """Each entry's form, and for common ones the likeliest entry behind each possible slip."""
    number = {symbol: i for i, symbol in enumerate(lexicon.strays)}
    said = sum(entry.count * len(entry.form) for entry in lexicon.entries)
    slip = np.log(max(_RAREST_SLIP, lexicon.slips / max(said, 1)))
    any_symbol = slip - np.log(len(number))
    rivals: defaultdict[tuple[tuple[int, ...], int], dict[int, float]] = defaultdict(dict)
    for index, (entry, score, mask) in enumerate(
        zip(lexicon.entries, scores.tolist(), masks.tolist(), strict=True)
    ):
        form = tuple(number[symbol] for symbol in entry.form)
        yield _Spelling(form, index, EXACT, score)
        if entry.count < _USES_TO_MEND or not 1 < len(form) <= LONGEST_FORM:
            continue
        for at in range(len(form)):
            head = form[:at]
            rivals[(*head, _WILDCARD, *form[at + 1 :]), mask][index] = score + any_symbol
            rivals[head + form[at + 1 :], mask][index] = score + slip - 3
            if at:
                rivals[(*head, _WILDCARD, *form[at:]), mask][index] = score + any_symbol - 2
    for (symbols, _), found in rivals.items():
        best = max(found, key=found.__getitem__)
        meaning = lexicon.entries[best].meaning
        sure = all(
            score < found[best] - 1 or lexicon.entries[other].meaning == meaning
            for other, score in found.items()
        )
        kind = SLIP if sure else GUESS if _WILDCARD in symbols else BLANK
        yield _Spelling(symbols, best, kind, found[best])
