"""From a treebank to labels and their grammar."""

from functools import partial

import numpy as np

from egi_cli import __version__
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import gdl
from egi_cli.core.errors import EgiError
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank
from egi_cli.induction.bmm.moves import Labelled
from egi_cli.induction.bmm.search import search_best, search_paper
from egi_cli.induction.kernels.forest import find_shapes, unfold
from egi_cli.induction.labelling import Labelling

_CLOSE = 1.1  # re-parsing can make up this much between two candidates
_TIE_BITS = 20  # about one rule
_REPARSE_BUDGET = 2e7  # of summed cubed lengths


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
        forest, rules, _ = search_paper(shapes, progress)
    else:
        forest, rules, _ = _shortest(search_best(shapes, seed, progress), brackets.corpus)
        settings += f" --seed {seed}"
    grammar, numbers = rules.named(settings)
    trees = partial(unfold, forest, shapes, brackets, numbers[forest.labels], grammar.labels)
    return Labelling(grammar, rules.bits, trees)


def _shortest(candidates: list[Labelled], corpus: Corpus) -> Labelled:
    """The candidate, of those in order of cost, that `evaluate` would find the shortest.

    It gives each message its best parse, which can be cheaper than the treebank's tree. Of
    candidates that all but tie, the one with the smallest grammar is taken.
    """
    close = [each for each in candidates if each.rules.bits <= _CLOSE * candidates[0].rules.bits]
    if len(close) == 1 or (corpus.distinct().lengths ** 3.0).sum() > _REPARSE_BUDGET:
        return close[0]

    from egi_cli.chart import ChartParser

    grammars = [each.rules.estimated() for each in close]
    sizes = np.array([gdl(grammar) for grammar in grammars])
    totals = sizes + [ChartParser(grammar).best_bits(corpus).sum() for grammar in grammars]
    return close[np.where(totals <= totals.min() + _TIE_BITS, sizes, np.inf).argmin()]
