"""Where climbs start: labelled trees from low-rank EM, from `label-bmm`, or from the user."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from numpy.random import Generator

from egi_cli.core.arrays import Indices, row_numbers, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.core.treebank import Treebank
from egi_cli.induction.bmm import label_bmm
from egi_cli.induction.induce.climb import Proposal
from egi_cli.induction.induce.descent import inline_some
from egi_cli.induction.induce.low_rank import Size, propose_trees
from egi_cli.induction.induce.race import Race
from egi_cli.induction.induce.sample import Reparser, Sample
from egi_cli.induction.induce.shape import SIDES, Side, has_shape, unfold
from egi_cli.induction.kernels.forest import read_rules, share_subtrees
from egi_cli.parsers.branching import Shape, parse_branching
from egi_cli.parsers.ccl import parse_ccl

PLAIN_TREES = ("ccl", "flat", "left", "right")
_GIVEN, _GIVEN_BRACKETS = "given", "given brackets"
LONGEST_FOR_EM = 128  # whose time is cubic in the length


def from_em(sample: Sample, size: Size, rng: Generator, side: Side) -> CountedGrammar | None:
    """The grammar of one start of EM, or nothing if all the messages are too long for it."""
    corpus = sample.corpus
    if side == "last":
        bounds = corpus.offsets[:-1] + corpus.offsets[1:] - 1
        backwards = bounds[row_numbers(corpus.offsets)] - np.arange(len(corpus.tokens))
        mirrored = Sample(replace(corpus, tokens=corpus.tokens[backwards]), sample.repeats)
        return cast(CountedGrammar, from_em(mirrored, size, rng, "first")).mirrored()
    if side == "first":
        trees = propose_trees(sample, size, rng, chained=True)
        labels = trees.node_labels + size.labels * (trees.ends - trees.starts == 1)
        return from_labels(replace(trees, node_labels=labels), sample.repeats)
    short = corpus.lengths <= LONGEST_FOR_EM
    if not short.any():
        return None
    part = sample if short.all() else sample.take(np.flatnonzero(short))
    grammar = from_labels(propose_trees(part, size, rng), part.repeats)
    return grammar if part is sample else Reparser(sample).cover(grammar, side)


def from_labels(trees: Treebank, repeats: Indices | None = None) -> CountedGrammar:
    """The grammar of any labelled trees, under a new start.

    A symbol that has siblings gets a preterminal of its own.
    """
    symbols = trees.corpus.symbols
    forest, _, roots = share_subtrees(trees, (1 + trees.node_labels).astype(np.int32), repeats)
    grammar, _ = read_rules(forest, symbols)
    counts = totals(forest.labels[roots], repeats)
    tops = np.arange(len(counts))
    grammar = grammar.extended(np.full_like(tops, START), tops, np.ones_like(tops), counts)

    inner = (grammar.rhs < 0) & ~grammar.lexical.repeat(grammar.arities)
    uses = grammar.counts.repeat(grammar.arities)[inner]
    counts = totals(~grammar.rhs[inner], uses, len(symbols))
    each, rhs = np.arange(len(symbols)), np.where(inner, grammar.labels + ~grammar.rhs, grammar.rhs)
    words = grammar.labels + each, ~each, np.ones_like(each), counts
    return replace(grammar, rhs=rhs).extended(*words).pooled()


def unfolded(sample: Sample, grammar: CountedGrammar) -> list[Proposal]:
    """Finite-state grammars for a grammar's parses: its unfoldings, and itself if it is one."""
    parses = Reparser(sample).parses(grammar)
    derivations = grammar, parses.trees, parses.rules, sample.repeats
    return [Proposal(unfold(*derivations, side), side) for side in SIDES] + _finite(sample, grammar)


class Labeller:
    """Makes proposals from fixed trees, each once. `corpus` is the race's sample, with repeats."""

    def __init__(self, race: Race, corpus: Corpus, given: Treebank | None, seed: int) -> None:
        self._race, self._corpus, self._seed = race, corpus, seed
        self._given = given and given.take(np.flatnonzero(given.corpus.rows_in(corpus) >= 0))
        self._grammars: dict[str, CountedGrammar] = {}

    def proposals(self, plain: Sequence[str], finite: bool) -> list[Proposal]:
        """From `label-bmm` on these `PLAIN_TREES` and on the user's, and from the user's labels."""
        kinds = [*plain, *[_GIVEN, _GIVEN_BRACKETS] * bool(self._given)]
        grammars = self._race.run("Labelling trees", [partial(self.grammar, k) for k in kinds])
        if finite:
            return [each for grammar in grammars for each in _finite(self._race.sample, grammar)]
        return list(map(Proposal, grammars))

    def grammar(self, kind: str) -> CountedGrammar:
        if kind not in self._grammars:
            trees = self._trees(kind)
            if kind != _GIVEN:
                trees = label_bmm(trees, seed=self._seed).trees
            counted = inline_some(from_labels(trees))
            self._grammars[kind] = Reparser(self._race.sample).cover(counted, None)
        return self._grammars[kind]

    def _trees(self, kind: str) -> Treebank:
        if kind == "ccl":
            return parse_ccl(self._corpus)
        if kind in (_GIVEN, _GIVEN_BRACKETS):
            return cast(Treebank, self._given)
        return parse_branching(self._corpus, cast(Shape, kind))


def _finite(sample: Sample, grammar: CountedGrammar) -> list[Proposal]:
    """The grammar, for each side that its phrases keep to.

    If need be, each label that is over both symbols and phrases is first parted in two.
    """
    if not any(has_shape(grammar, side) for side in SIDES):
        parses = Reparser(sample).parses(grammar)
        labels, words = parses.trees.node_labels, grammar.lexical[parses.rules]
        grammar = parses.relabelled(labels + grammar.labels * (words & (labels != START)))
    return [Proposal(grammar, side) for side in SIDES if has_shape(grammar, side)]
