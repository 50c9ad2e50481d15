"""What a search for a grammar returns."""

from collections.abc import Callable
from functools import cached_property

from egi_cli.core.grammar import Grammar
from egi_cli.core.treebank import Treebank


class Labelling:
    """A labelled treebank, `trees`, and the `grammar` read off it by relative frequency.

    `bits` is the description length of the grammar and those trees together.
    """

    def __init__(self, grammar: Grammar, bits: float, make_trees: Callable[[], Treebank]) -> None:
        self.grammar, self.bits, self._make_trees = grammar, bits, make_trees

    @cached_property
    def trees(self) -> Treebank:
        return self._make_trees()

    def __repr__(self) -> str:
        return f"<Labelling with {len(self.grammar):,} rules, of {self.bits:,.0f} bits>"
