"""From aligned messages to the entries and counts of a lexicon."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Mask, distinct_rows, offsets_of, row_numbers
from egi_cli.core.corpus import Corpus, intern
from egi_cli.core.lexicon import Alignment, Attribute, Entry, Lexicon
from egi_cli.core.meanings import Meanings
from egi_cli.core.numeric import ABSENT, value_order
from egi_cli.formats.inventory import join_word
from egi_cli.languages.lexicon.kernels.tables import Pairs
from egi_cli.languages.lexicon.pieces import Pieces

_SLIP_SHARE = 1 / 12


class Collected(NamedTuple):
    lexicon: Lexicon
    """With the alignment of the distinct pairs, and without evidence for its entries."""
    forms: Ids
    """The number of each entry's form; -1 for a whole message that is too long to have one."""
    senses: Ids


def collect(
    corpus: Corpus, meanings: Meanings, pairs: Pairs, counts: Indices, pieces: Pieces
) -> Collected:
    """Count the entries and habits that the pieces show. Each pair occurs `counts` times."""
    starts, lengths, senses, rows = pieces
    places, uses = starts - corpus.offsets[rows], counts[rows]
    spelt, offsets = pieces.tokens()
    first, spellings = distinct_rows(corpus.tokens[spelt], offsets)
    forms = [
        tuple(corpus.symbols[token] for token in corpus.tokens[start : start + length].tolist())
        for start, length in zip(starts[first].tolist(), lengths[first].tolist(), strict=True)
    ]

    # An entry is known by the first piece that uses it.
    keys = spellings * len(pairs.masks) + senses
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    intended = _mend_slips(
        [forms[i] for i in spellings[examples].tolist()], senses[examples], np.bincount(kinds, uses)
    )
    slips = int(uses[intended[kinds] != kinds].sum())
    kept, kinds = np.unique(intended[kinds], return_inverse=True)
    examples, totals = examples[kept], np.bincount(kinds, uses).astype(np.int64)
    said = _bits(pairs.masks[senses], len(meanings.attributes))
    values = np.where(said[examples], meanings.codes[rows[examples]], -1)
    order = _dictionary_order(meanings, values, totals)
    examples, totals, values = examples[order], totals[order], values[order]
    kinds = np.argsort(order)[kinds]

    occasions = np.bincount(pairs.senses, counts[row_numbers(pairs.sense_offsets)])
    figures = totals, occasions[senses[examples]], *_usual_places(kinds, places, uses)
    entries = tuple(
        Entry(
            forms[spelling],
            {meanings.attributes[a]: meanings.values[a][v] for a, v in enumerate(codes) if v >= 0},
            *numbers,
        )
        for spelling, codes, numbers in zip(
            spellings[examples].tolist(),
            values.tolist(),
            np.column_stack(figures).astype(np.int64).tolist(),
            strict=True,
        )
    )
    stray = pieces.strays(pairs)
    strays = np.bincount(corpus.tokens, counts[row_numbers(corpus.offsets)] * stray).astype(int)
    words, chosen = corpus.tokens.copy(), np.full(len(stray), -1)
    words[starts], chosen[starts] = len(corpus.symbols) + spellings, kinds
    begins = stray | (chosen >= 0)
    lexicon = Lexicon(
        entries,
        _attributes(meanings, counts, rows, places, said),
        int(counts.sum()),
        dict(zip(corpus.symbols, strays.tolist(), strict=True)),
        slips,
        Alignment(_words(corpus, forms, words, begins), chosen[begins], meanings),
    )
    return Collected(lexicon, pieces.forms(pairs)[examples], senses[examples])


def _bits(masks: Indices, width: int) -> Mask:
    return masks[:, None] & 1 << np.arange(width) > 0


def _mend_slips(forms: list[tuple[str, ...]], senses: Ids, counts: Floats | Indices) -> Indices:
    """For each entry, itself, or the far commoner one of its sense that it is a slip for."""
    intended = np.arange(len(forms))
    common: defaultdict[int, list[int]] = defaultdict(list)
    for entry in np.argsort(-counts, kind="stable").tolist():
        for other in common[senses[entry]]:
            if counts[entry] > _SLIP_SHARE * counts[other]:
                break
            if _one_edit_apart(forms[entry], forms[other]) or _is_end(forms[entry], forms[other]):
                intended[entry] = other
                break
        if intended[entry] == entry:
            common[senses[entry]].append(entry)
    return intended


def _one_edit_apart(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    short, long = sorted((one, other), key=len)
    at = next((i for i, symbol in enumerate(short) if symbol != long[i]), len(short))
    return short[at + (len(short) == len(long)) :] == long[at + 1 :]


def _is_end(part: tuple[str, ...], form: tuple[str, ...]) -> bool:
    """Whether this is what is left of a form on one side of a wrong symbol."""
    return part in (form[: len(part)], form[-len(part) :])


def _dictionary_order(meanings: Meanings, values: Ids, counts: Indices) -> Indices:
    """Entries for one value first, by attribute and value; then fused ones. Commonest first."""
    ranks = [
        np.append(np.argsort(sorted(range(len(names)), key=lambda i: value_order(names[i]))), -1)
        for names in meanings.values
    ]
    columns = [rank[column] for rank, column in zip(ranks, values.T, strict=True)]
    absent = values.T < 0
    return np.lexsort((-counts, *columns[::-1], *absent[::-1], (~absent).sum(axis=0)))


def _usual_places(kinds: Indices, places: Indices, uses: Indices) -> tuple[Indices, Floats]:
    """Where each entry most often starts, and how often."""
    width = places.max(initial=0) + 1
    keys, cells = np.unique(kinds * width + places, return_inverse=True)
    totals = np.bincount(cells, uses)
    order = np.lexsort((-totals, keys // width))
    best = order[np.diff(keys[order] // width, prepend=-1) > 0]
    return keys[best] % width, totals[best]


def _attributes(
    meanings: Meanings, counts: Indices, rows: Indices, places: Indices, said: Mask
) -> tuple[Attribute, ...]:
    """`said` is (piece, attribute), and `rows` and `places` say where each piece is."""
    mentions = np.cumsum(said, axis=0, dtype=np.int32) - said
    before = mentions > mentions[np.searchsorted(rows, rows)]
    leads, uses, attributes = said.argmax(axis=1), counts[rows], []
    whole = said.all(axis=1) & (said.shape[1] > 1)
    for a, (name, names) in enumerate(zip(meanings.attributes, meanings.values, strict=True)):
        codes, own = meanings.codes[:, a], leads == a
        present = counts * ~np.isin(names, ABSENT)[codes]
        silent = present.copy()
        silent[rows[said[:, a]]] = 0
        fresh, placed = own & ~before[:, a], own & ~whole
        attributes.append(
            Attribute(
                name,
                _nonzero(names, np.bincount(codes, present, len(names))),
                _nonzero(names, np.bincount(codes, silent, len(names))),
                int(uses[own & before[:, a]].sum()),
                _nonzero(meanings.attributes, uses[fresh] @ before[fresh]),
                np.bincount(places[placed], uses[placed]).astype(int).tolist(),
            )
        )
    return tuple(attributes)


def _nonzero(names: tuple[str, ...], counts: Floats | Indices) -> dict[str, int]:
    return {name: int(count) for name, count in zip(names, counts.tolist(), strict=True) if count}


def _words(corpus: Corpus, forms: list[tuple[str, ...]], words: Ids, begins: Mask) -> Corpus:
    """`words` number the corpus's symbols and then `forms`; they count where a word `begins`."""
    names, numbers = intern([join_word(w) for w in (*((s,) for s in corpus.symbols), *forms)])
    offsets = offsets_of(begins)[corpus.offsets]
    return Corpus.from_arrays(names, numbers[words[begins]], offsets)
