"""What the parsing literature leaves out of a Penn-style treebank: traces and punctuation."""

from collections.abc import Collection

import numpy as np

from egi_cli.core.arrays import Mask
from egi_cli.core.treebank import Treebank

TRACE_TAGS = ("-NONE-",)
_PENN_PUNCTUATION = (",", ".", ":", "``", "''", "-LRB-", "-RRB-", "#", "$")
PUNCTUATION_TAGS = (*_PENN_PUNCTUATION, "HYPH", "NFP", "PU", "PUNC", "PUNCT", "$,", "$.", "$(")


def without_unspoken(treebank: Treebank, keep_punctuation: bool = False) -> Treebank:
    """The trees without traces and, unless it is to be kept, punctuation."""
    tags = TRACE_TAGS if keep_punctuation else TRACE_TAGS + PUNCTUATION_TAGS
    if set(tags).isdisjoint(treebank.labels):
        return treebank
    return treebank.without_leaves(tagged(treebank, tags))


def tagged(treebank: Treebank, tags: Collection[str]) -> Mask:
    """Which tokens have one of these preterminals."""
    nodes = np.array([label in tags for label in treebank.labels])[treebank.node_labels]
    starts, ends = treebank.token_spans()
    tokens = np.zeros(len(treebank.corpus.tokens), dtype=bool)
    tokens[starts[nodes & (ends - starts == 1)]] = True
    return tokens
