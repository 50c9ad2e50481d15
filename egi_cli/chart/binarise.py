"""Rewriting any PCFG with at most two children to a rule, and indexing it for the kernels.

`A -> B C 'd'` becomes `A -> [B C] [d]`, with new states for `[B C] -> B C` and `[d] -> 'd'`.
Rules that begin alike share those states, so derivations and their probabilities are unchanged.
"""

import numpy as np

from egi_cli.chart.kernels.batch import spread
from egi_cli.chart.kernels.storage import CLOSES, OPENS, Productions
from egi_cli.core.arrays import Ids, Indices, Mask, offsets_of
from egi_cli.core.grammar import Grammar
from egi_cli.core.limits import MAX_CHART_LENGTH

NO_RULE = -1


def binarise(grammar: Grammar) -> tuple[Productions, Indices]:
    """The productions, and for each the rule that it completes, or `NO_RULE`."""
    table, states = _split_rules(grammar)
    _, lefts, rights, rules = table
    binary, lexical = rights >= 0, lefts < 0
    kinds = np.where(binary, 0, np.where(lexical, 1, 2))
    children = np.where(lexical, ~lefts, lefts * states + np.maximum(rights, 0))
    order = np.argsort(kinds * (states + len(grammar.symbols)) ** 2 + children, kind="stable")
    parents, lefts, rights = np.ascontiguousarray(table[:3, order])
    rules, binaries, lexical = rules[order], int(binary.sum()), lexical[order]

    anchors = _anchors(parents[~lexical], lefts[~lexical], rights[~lexical], states)
    pairs = np.flatnonzero(np.diff(children[order[:binaries]], prepend=-1))
    phrasal = np.flatnonzero(~lexical)
    by_parent = phrasal[np.argsort(parents[phrasal] * (len(grammar) + 1) + rules[phrasal])]
    productions = Productions(
        parents,
        lefts,
        rights,
        pairs_of_left=_offsets_by(lefts[pairs], states),
        pair_rights=rights[pairs],
        pair_anchors=np.bitwise_and.reduceat(anchors[parents[:binaries]], pairs),
        of_pair=np.append(pairs, binaries),
        of_symbol=binaries + _offsets_by(~lefts[lexical], len(grammar.symbols)),
        by_parent=by_parent,
        of_parent=_offsets_by(parents[phrasal], states),
        anchors=anchors,
        reach=_reach(parents[~lexical], lefts[~lexical], rights[~lexical], states),
        labels=len(grammar.labels),
    )
    return productions, rules


def _split_rules(grammar: Grammar) -> tuple[Indices, int]:
    """Rows of parents, left children, right children and rules; and the number of states."""
    arities = np.diff(grammar.offsets)
    usable = (grammar.probabilities > 0) & (arities <= MAX_CHART_LENGTH)
    single = np.flatnonzero(usable & (arities == 1))
    parts = [_table(grammar.lhs[single], grammar.rhs[grammar.offsets[single]], -1, single)]

    items, states = grammar.rhs.astype(np.int64), len(grammar.labels)
    inner = np.repeat(usable & (arities > 1), arities) & (items < 0)
    symbols, numbers = np.unique(items[inner], return_inverse=True)
    items[inner] = states + numbers
    parts.append(_table(states + np.arange(len(symbols)), symbols, -1, NO_RULE))
    states += len(symbols)

    # Take one more child of every rule at a time; `prefixes` stand for the children so far.
    rules = np.flatnonzero(usable & (arities > 1))
    prefixes, taken = items[grammar.offsets[rules]], 1
    while len(rules):
        following = items[grammar.offsets[rules] + taken]
        taken += 1
        done = arities[rules] == taken
        parts.append(_table(grammar.lhs[rules[done]], prefixes[done], following[done], rules[done]))
        pairs, numbers = np.unique((prefixes * states + following)[~done], return_inverse=True)
        parts.append(_table(states + np.arange(len(pairs)), *np.divmod(pairs, states), NO_RULE))
        rules, prefixes = rules[~done], states + numbers
        states += len(pairs)
    return np.concatenate(parts, axis=1), states


def _table(*columns: Ids | Indices | int) -> Indices:
    return np.array(np.broadcast_arrays(*columns), dtype=np.int64)


def _anchors(parents: Indices, lefts: Indices, rights: Indices, states: int) -> Indices:
    """Which states never have a symbol before them, and which never have one after."""
    binary = rights >= 0
    preceded = _reachable(rights[binary], parents, lefts, states)
    followed = _reachable(lefts[binary], parents, np.where(binary, rights, lefts), states)
    return OPENS * ~preceded + CLOSES * ~followed


def _reach(parents: Indices, lefts: Indices, rights: Indices, states: int) -> Indices:
    """A bound on the width of each state's right siblings: none, one symbol, or any."""
    binary = rights >= 0
    wide = _reachable(parents[binary], lefts[~binary], parents[~binary], states)
    reach = np.zeros(states, dtype=np.int64)
    np.maximum.at(reach, lefts[binary], np.where(wide[rights[binary]], MAX_CHART_LENGTH, 1))
    return reach


def _reachable(roots: Indices, sources: Indices, targets: Indices, states: int) -> Mask:
    marked = np.zeros(states, dtype=bool)
    marked[roots] = True
    targets = targets[np.argsort(sources)]
    spread(marked, _offsets_by(sources, states), targets, np.empty(states, dtype=np.int64))
    return marked


def _offsets_by(keys: Indices, count: int) -> Indices:
    return offsets_of(np.bincount(keys, minlength=count))
