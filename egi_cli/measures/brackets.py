"""Agreement between two treebanks over the same messages: unlabelled bracket F1."""

from typing import TypedDict

import numpy as np

from egi_cli.core.arrays import Indices, Mask, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.treebank import Treebank
from egi_cli.formats.penn import PUNCTUATION_TAGS, tagged, without_unspoken


class Agreement(TypedDict):
    """Scores from 0 to 1, or None where there is nothing to divide by, and the counts behind."""

    precision: float | None
    recall: float | None
    f1: float | None
    sentence_f1: float | None
    trees: int
    unparsed: int
    reference_brackets: int
    candidate_brackets: int
    shared_brackets: int


def compare(
    reference: Treebank, candidate: Treebank, *, keep_punctuation: bool = False
) -> Agreement:
    """Score the candidate's brackets against the reference's, pooled over all trees.

    Labels, single symbols and whole messages do not count. Pairs with a `NOPARSE` are left out,
    as `unparsed`. Two treebanks without any brackets agree fully. `sentence_f1` is the mean of
    each pair's own F1, over the messages of two symbols or more.

    Unless it is kept, what either treebank tags as punctuation is left out of both.
    """
    if not keep_punctuation and reference.corpus == candidate.corpus:
        marks = tagged(reference, PUNCTUATION_TAGS) | tagged(candidate, PUNCTUATION_TAGS)
        reference, candidate = reference.without_leaves(marks), candidate.without_leaves(marks)
    elif not keep_punctuation:
        reference, candidate = without_unspoken(reference), without_unspoken(candidate)
    _refuse_other_leaves(reference.corpus, candidate.corpus)
    parsed = reference.parsed & candidate.parsed
    expected, found = _inner_spans(reference, parsed), _inner_spans(candidate, parsed)
    common = np.intersect1d(expected, found, assume_unique=True)
    shared = len(common)
    both, *either = (_per_tree(spans, reference.corpus) for spans in (common, expected, found))
    sizes = np.add(*either)
    each = np.where(sizes, 2 * both / sizes.clip(1), 1)[parsed & (reference.corpus.lengths > 1)]
    agreed_on_none = 1.0 if parsed.any() and not len(expected) + len(found) else None

    def share_of(total: float) -> float | None:
        return shared / total if total else agreed_on_none

    return Agreement(
        precision=share_of(len(found)),
        recall=share_of(len(expected)),
        f1=share_of((len(found) + len(expected)) / 2),
        sentence_f1=float(each.mean()) if len(each) else None,
        trees=int(parsed.sum()),
        unparsed=int((~parsed).sum()),
        reference_brackets=len(expected),
        candidate_brackets=len(found),
        shared_brackets=shared,
    )


def _inner_spans(treebank: Treebank, trees: Mask) -> Indices:
    """One number for each bracket of the chosen trees."""
    shapes = treebank.brackets()
    counted = trees[row_numbers(shapes.offsets)]
    counted[shapes.offsets[:-1]] = False
    return (shapes.token_spans()[0] << 20 | shapes.ends)[counted]


def _per_tree(spans: Indices, corpus: Corpus) -> Indices:
    """How many of these brackets each tree has."""
    trees = np.searchsorted(corpus.offsets, spans >> 20, side="right") - 1
    return np.bincount(trees, minlength=len(corpus))


def _refuse_other_leaves(reference: Corpus, candidate: Corpus) -> None:
    if reference == candidate:
        return
    for row, (expected, found) in enumerate(zip(reference, candidate, strict=False)):
        if expected != found:
            raise EgiError(
                f"{candidate.locate(row)}: the leaves {quote(' '.join(found))} differ from"
                f" {quote(' '.join(expected))} at {reference.locate(row)};"
                " both treebanks must be of the same messages, in the same order"
            )
    shorter, longer = sorted([reference, candidate], key=len)
    raise EgiError(
        f"{longer.locate(len(shorter))}: this tree has no partner;"
        f" the treebanks have {len(reference):,} and {len(candidate):,} trees"
    )
