"""Left-branching grammars that copy a network's predictions as well as their size allows.

A label, or *state*, stands for prefixes of one length that have alike futures, and the rule
`B -> A 'x'` is the *edge* by which a prefix in state A followed by x gets to state B. A state has
edges for its likely symbols only. For the others it backs off by a unary rule to a coarser state,
and the coarsest has an edge for any symbol, so every message has a parse. The chart stays tiny:
each label has one width, begins at the first symbol, and is one of few that fit a given prefix.

The grammar is built a length at a time. A rule's weight is its *flow*, the probability that a
message uses it, and relative frequencies of flows give the same model as a PCFG.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from egi_cli.core.arrays import Floats, Indices, Mask, Singles, offsets_of, totals
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.refine.clustering import cluster, pool
from egi_cli.induction.refine.network import Network, Shape

_ANY, _RARE = 1, 2  # labels over all symbols, and over those that the network sees as one
_NOTHING = np.iinfo(np.int32).min  # in place of a child
_MOST_SYMBOLS = 80

_PREFIXES = 1_000_000  # drawn in all
_FUTURE_WEIGHTS = np.array([[1], [0.6], [0.4], [0.4]], dtype=np.float32)
_RULES_PER_STATE = 6
_COARSENING = 8  # states to a state that they back off to
_TIER_SHARE = 0.75  # of the edges left, for any but the coarsest states
_BACK_OFF = 1e-4  # least share of a state's flow
_LEAST_FLOW = 1e-6  # of an edge, against all the flow at its length
_LEAST_TOTAL = 1e-9  # of all the flow at one length, so that long messages cannot underflow
_LEAST_RULES = 2  # at one length: one to end, and one for any symbol


class Alphabet(NamedTuple):
    """The symbols as the network numbers them: the frequent ones singly, then all the rest."""

    symbols: tuple[str, ...]
    counts: Indices
    numbers: Indices  # by symbol
    items: Indices  # by number: the symbol or label on the right of a rule

    @classmethod
    def of(cls, symbols: Sequence[str], counts: Indices) -> "Alphabet":
        order = np.argsort(-counts, kind="stable")
        items = ~order
        if len(order) > _MOST_SYMBOLS:
            items = np.append(items[: _MOST_SYMBOLS - 1], _RARE)
        return cls(tuple(symbols), counts, np.minimum(np.argsort(order), len(items) - 1), items)


class Prefixes(NamedTuple):
    """A weighted sample of the prefixes of one length."""

    parents: Indices  # in the sample that is one symbol shorter
    last: Indices
    weights: Floats
    futures: Singles  # weighted and laid end to end, the next symbol's first


class _Tier(NamedTuple):
    """States of one coarseness. The matrices have a row per state, and the end as last column."""

    labels: Indices
    outflows: Floats
    kept: Mask  # which of them get an edge
    ancestors: Indices  # for each of the finest states, the one here that it backs off to


def fewest_rules(alphabet: Alphabet, shape: Shape) -> int:
    return len(alphabet.symbols) + 1 + _LEAST_RULES * (shape.longest + 1)


def draw_prefixes(network: Network, rng: Generator) -> Iterator[Prefixes]:
    """Distinct prefixes of each length from 0, with weights that estimate their probabilities."""
    end, _, longest = network.shape
    size = min(_PREFIXES // longest, _PREFIXES // 10)
    parents = last = np.zeros(1, dtype=np.int64)
    texts, weights = np.zeros((1, 0), dtype=np.uint8), np.ones(1)
    for length in range(longest + 1):
        futures = network.predict(texts, np.full(len(texts), length)) * _FUTURE_WEIGHTS
        yield Prefixes(parents, last, weights, futures.reshape(len(texts), -1))
        if length < longest:
            # Flattening the odds spends more of the sample on rare prefixes.
            mass = (weights[:, None] * futures[:, 0, :end]).ravel()
            odds = np.sqrt(mass)
            odds = np.minimum(1, size * odds / odds.sum())
            drawn = np.flatnonzero(rng.random(len(odds)) < odds)
            parents, last = np.divmod(drawn, end)
            weights = mass[drawn] / odds[drawn]
            weights /= weights.sum()
            texts = np.column_stack([texts[parents], last.astype(np.uint8)])


class ChainBuilder:
    """Builds a grammar of at most `most_rules` rules from the samples of `draw_prefixes`.

    `reach` has the share of messages that go on past each length, by which rules are dealt out.
    """

    def __init__(
        self, alphabet: Alphabet, shape: Shape, reach: Floats, most_rules: int, rng: Generator
    ) -> None:
        self._alphabet, self._shape, self._rng = alphabet, shape, rng
        self._claims = np.sqrt(reach)
        self._spare = most_rules - fewest_rules(alphabet, shape)
        self._rules: list[Sequence[np.ndarray]] = []
        self._labels, self._length = _RARE + 1, 0
        # The edges that lead to the next length, and which one each state takes for each symbol.
        self._edges = np.full((2, 1), _NOTHING)
        self._flows = np.ones(1)
        self._routes = np.zeros((1, 1), dtype=np.int64)
        self._states = np.zeros(1, dtype=np.int64)  # of the latest prefixes

    def add(self, prefixes: Prefixes) -> None:
        """Make the states of the next length and their edges."""
        claims = self._claims[self._length :]
        room = int(self._spare * claims[0] / claims.sum()) if claims[0] else 0
        self._spare -= self._make_edges(*self._make_states(prefixes, room), room)
        self._length += 1

    def finish(self) -> CountedGrammar:
        """The grammar, with flows for counts."""
        symbols, counts, numbers, items = self._alphabet
        shares = (counts + 0.5) * (_LEAST_FLOW / counts.sum())  # only their ratios matter
        self._emit(_ANY, items, _NOTHING, totals(numbers, shares))
        rare = np.flatnonzero(items[numbers] == _RARE)
        self._emit(_RARE, ~rare, _NOTHING, shares[rare])
        lhs, *children, flows = map(np.concatenate, zip(*self._rules, strict=True))
        rhs = np.column_stack(children).astype(np.int32)
        sides = (
            lhs.astype(np.int32),
            rhs[rhs != _NOTHING],
            offsets_of((rhs != _NOTHING).sum(axis=1)),
        )
        return CountedGrammar(symbols, *sides, flows)

    def _make_states(self, prefixes: Prefixes, room: int) -> tuple[Indices, Floats, Floats]:
        """Cluster the edges by their prefixes' futures: the states' labels, flows and futures."""
        taken = self._routes[self._states[prefixes.parents], prefixes.last]
        futures = pool(prefixes.futures, taken, prefixes.weights, len(self._flows))
        futures += 1e-12 * futures.sum(axis=0)  # for edges that no prefix of the sample took
        futures *= _FUTURE_WEIGHTS.sum() / futures.sum(axis=1, keepdims=True)
        targets, futures = cluster(futures, self._flows, 1 + room // _RULES_PER_STATE, self._rng)
        self._states = targets[taken]
        if not self._length:
            return np.array([_NOTHING]), self._flows, futures
        labels = self._new_labels(len(futures))
        self._emit(labels[targets], self._edges[0], self._edges[1], self._flows)
        return labels, totals(targets, self._flows), futures

    def _make_edges(self, labels: Indices, inflows: Floats, futures: Floats, room: int) -> int:
        """Give edges to ever coarser tiers of states; return how much of the room that took."""
        outflows = inflows[:, None] * futures[:, : self._shape.end + 1]
        least, left = _LEAST_FLOW * inflows.sum(), room
        tiers, ancestors = [], np.arange(len(labels))
        while len(labels) > 1:
            left -= len(labels)  # for the rules that back off
            kept = _largest(outflows, int(left * _TIER_SHARE), least)
            left -= int(kept.sum())
            tiers.append(_Tier(labels, outflows, kept, ancestors))
            outflows = np.where(kept, _BACK_OFF * outflows, outflows)
            rests = outflows.sum(axis=1)
            groups, futures = cluster(futures, rests, -(-len(labels) // _COARSENING), self._rng)
            finer, labels, ancestors = labels, self._new_labels(len(futures)), groups[ancestors]
            self._emit(labels[groups], finer, _NOTHING, rests)
            outflows = pool(outflows, groups, np.ones(len(groups)), len(labels))
        kept = np.append(_largest(outflows[:, :-1], left, least), outflows[:, -1:] > 0, axis=1)
        self._lay_out([*tiers, _Tier(labels, outflows, kept, ancestors)])
        return room - left + int(kept[:, :-1].sum())

    def _lay_out(self, tiers: list[_Tier]) -> None:
        """Write the rules that end a message, and hold the other edges until they have targets."""
        edges: list[tuple[Indices, Indices, Floats]] = []
        routes = np.full((len(tiers[0].labels), self._shape.end), -1)
        for labels, outflows, kept, ancestors in tiers:
            self._emit(START, labels[kept[:, -1]], _NOTHING, outflows[kept[:, -1], -1])
            states, symbols = np.nonzero(kept[:, :-1])
            numbers = np.full((len(labels), self._shape.end), -1)
            numbers[states, symbols] = sum(len(e[0]) for e in edges) + np.arange(len(states))
            routes = np.where(routes < 0, numbers[ancestors], routes)
            edges.append((labels[states], self._alphabet.items[symbols], outflows[states, symbols]))
        rest = np.where(kept, _BACK_OFF * outflows, outflows)[:, :-1].sum(axis=1)
        edges.append((labels, np.array([_ANY]), rest))
        sources, items, flows = map(np.concatenate, zip(*edges, strict=True))
        self._edges, self._routes = (
            np.array([sources, items]),
            np.where(routes < 0, len(items) - 1, routes),
        )
        self._flows = flows * (_LEAST_TOTAL / flows.sum() if 0 < flows.sum() < _LEAST_TOTAL else 1)

    def _new_labels(self, count: int) -> Indices:
        self._labels += count
        return np.arange(self._labels - count, self._labels)

    def _emit(self, lhs: Indices | int, left: Indices, right: Indices | int, flows: Floats) -> None:
        self._rules.append(np.broadcast_arrays(lhs, left, right, flows))


def _largest(flows: Floats, count: int, least: float) -> Mask:
    """A mask of the `count` largest flows, less those under `least`."""
    kept = np.zeros(flows.size, dtype=bool)
    kept[np.argsort(-flows, axis=None, kind="stable")[: max(count, 0)]] = True
    return kept.reshape(flows.shape) & (flows > least)
