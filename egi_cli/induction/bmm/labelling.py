"""From a treebank to labels and their grammar."""

from functools import cached_property

import numpy as np

from egi_cli import __version__
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import gdl
from egi_cli.core.errors import EgiError
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank
from egi_cli.induction.bmm.forest import Forest, Shapes, find_shapes, unfold
from egi_cli.induction.bmm.rules import read_rules
from egi_cli.induction.bmm.search import Candidate, search_best, search_paper

_CLOSE = 1.1  # re-parsing can make up this much between two candidates
_TIE_BITS = 20  # about one rule
_REPARSE_BUDGET = 2e7  # of summed cubed lengths


class Labelling:
    """A labelled treebank, `trees`, and the `grammar` read off it by relative frequency."""

    def __init__(self, brackets: Treebank, shapes: Shapes, forest: Forest, settings: str) -> None:
        self.grammar, numbers = read_rules(forest).to_grammar(brackets.corpus.symbols, settings)
        self._folded = forest, shapes, brackets, numbers[forest.labels]

    @cached_property
    def trees(self) -> Treebank:
        return unfold(*self._folded, self.grammar.labels)


def label_bmm(
    treebank: Treebank, *, search: str = "best", seed: int = 0, progress: Progress = silent
) -> Labelling:
    """Label a treebank's brackets so that the grammar and the trees take the fewest bits.

    Labels and unary chains in the input are ignored. `search` is `"best"` or `"paper"`, the
    published greedy merging, which uses no seed.
    """
    if search not in ("best", "paper"):
        raise EgiError(f"the search is 'best' or 'paper', not {search!r}")
    if not len(treebank):
        raise EgiError("there are no trees to label")
    treebank.corpus.refuse_longer_than(MAX_LENGTH, "label-bmm")
    if not treebank.parsed.all():
        place = treebank.corpus.locate(int(treebank.parsed.argmin()))
        raise EgiError(f"{place}: this message has no tree; drop such lines with `grep -v NOPARSE`")
    brackets = treebank.brackets()
    shapes = find_shapes(brackets)
    settings = f"egi {__version__} label-bmm --search {search}"
    if search == "paper":
        return Labelling(brackets, shapes, search_paper(shapes, progress), settings)
    forest = _shortest(search_best(shapes, seed, progress), brackets.corpus)
    return Labelling(brackets, shapes, forest, f"{settings} --seed {seed}")


def _shortest(candidates: list[Candidate], corpus: Corpus) -> Forest:
    """The candidate, of those in order of cost, that `evaluate` would find the shortest.

    It gives each message its best parse, which can be cheaper than the treebank's tree. Of
    candidates that all but tie, the one with the smallest grammar is taken.
    """
    close = [each.forest for each in candidates if each.bits <= _CLOSE * candidates[0].bits]
    if len(close) == 1 or (corpus.distinct().lengths ** 3.0).sum() > _REPARSE_BUDGET:
        return close[0]

    from egi_cli.chart import ChartParser

    grammars = [read_rules(forest).to_grammar(corpus.symbols)[0] for forest in close]
    sizes = np.array([gdl(grammar) for grammar in grammars])
    totals = sizes + [ChartParser(grammar).best_bits(corpus).sum() for grammar in grammars]
    return close[np.where(totals <= totals.min() + _TIE_BITS, sizes, np.inf).argmin()]
