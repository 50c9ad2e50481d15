"""Random recursive grammars, and messages from them with their true trees."""

from typing import NamedTuple

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START, Grammar
from egi_cli.languages.sampling import sample


class Known(NamedTuple):
    """Messages, and the grammar behind them with the counts of their best parses."""

    messages: Corpus
    grammar: CountedGrammar


def random_grammar(
    seed: int, *, class_size: int | None = None, lengths: tuple[float, float] = (7, 11)
) -> Grammar:
    """4 to 8 kinds of phrase over 6 to 12 word classes, with a mean length in this range.

    A phrase has two to four rules of two to four children. One class in ten shares a symbol.
    """
    rng = np.random.default_rng(seed)
    while True:
        phrases, classes = int(rng.integers(5, 10)), int(rng.integers(6, 13))
        rules, children = [], np.zeros((phrases + classes, phrases + classes))
        for label in range(phrases):
            for weight in rng.dirichlet(np.full(rng.integers(2, 5), 4.0)):
                nested = rng.random(rng.choice([2, 2, 2, 3, 3, 4])) < (0.35 if label else 0.7)
                items = [
                    rng.integers(1, phrases) if n else phrases + rng.integers(classes)
                    for n in nested
                ]
                rules.append((label, items, weight))
                np.add.at(children[label], items, weight)
        if np.abs(np.linalg.eigvals(children)).max() > 0.8:
            continue
        uses = np.linalg.inv(np.eye(len(children)) - children)[START]
        if uses[:phrases].min() > 0.05 and lengths[0] < uses[phrases:].sum() < lengths[1]:
            break
    symbols = 0
    for label in range(phrases, phrases + classes):
        size = class_size or int(rng.integers(1, 6))
        symbols -= bool(symbols and rng.random() < 0.1)
        weights = rng.dirichlet(np.full(size, 4.0))
        rules += [(label, [~(symbols + i)], weight) for i, weight in enumerate(weights)]
        symbols += size
    return CountedGrammar.from_rules(list(map(str, range(symbols))), rules).pooled().named()[0]


def known_language(grammar: Grammar, size: int, seed: int, longest: int = 30) -> Known:
    messages = sample(grammar, size, seed=seed, max_length=longest)
    counts, _ = ChartParser(grammar).best_counts(messages)
    used = CountedGrammar.of(grammar, counts).pruned()
    return Known(messages, used)
