"""What the parsing literature leaves out of a Penn-style treebank: traces and punctuation."""

from collections.abc import Collection

import numpy as np

from egi_cli.core.arrays import Mask, offsets_of, row_numbers
from egi_cli.core.treebank import Treebank

TRACE_TAGS = ("-NONE-",)
_PENN_PUNCTUATION = (",", ".", ":", "``", "''", "-LRB-", "-RRB-", "#", "$")
PUNCTUATION_TAGS = (*_PENN_PUNCTUATION, "HYPH", "NFP", "PU", "PUNC", "PUNCT", "$,", "$.", "$(")


def without_unspoken(treebank: Treebank, keep_punctuation: bool = False) -> Treebank:
    """The trees without traces and, unless it is to be kept, punctuation."""
    tags = TRACE_TAGS if keep_punctuation else TRACE_TAGS + PUNCTUATION_TAGS
    if set(tags).isdisjoint(treebank.labels):
        return treebank
    return without_leaves(treebank, tagged(treebank, tags))


def tagged(treebank: Treebank, tags: Collection[str]) -> Mask:
    """Which tokens have one of these preterminals."""
    nodes = np.array([label in tags for label in treebank.labels])[treebank.node_labels]
    starts, ends = treebank.token_spans()
    tokens = np.zeros(len(treebank.corpus.tokens), dtype=bool)
    tokens[starts[nodes & (ends - starts == 1)]] = True
    return tokens


def without_leaves(treebank: Treebank, unwanted: Mask) -> Treebank:
    """Remove tokens, and the nodes over nothing else. A tree that would vanish stays whole."""
    corpus = treebank.corpus
    vanishing = np.diff(offsets_of(unwanted)[corpus.offsets]) == corpus.lengths
    kept = ~unwanted | np.repeat(vanishing, corpus.lengths)
    if kept.all():
        return treebank
    before, trees = offsets_of(kept), row_numbers(treebank.offsets)
    shift = before[corpus.offsets[trees]]
    starts, ends = (before[positions] - shift for positions in treebank.token_spans())
    nodes = starts < ends
    used, labels = np.unique(treebank.node_labels[nodes], return_inverse=True)
    names = [treebank.labels[label] for label in used.tolist()]
    spans = trees[nodes], starts[nodes], ends[nodes]
    return Treebank.from_spans(corpus.keep_tokens(kept), *spans, labels, names)
