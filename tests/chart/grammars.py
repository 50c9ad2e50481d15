"""Small grammars for tests, and slow, obvious ways to score messages under them."""

import itertools
import math
from collections import defaultdict

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import parse_grammar


def grammar_of(text):
    return parse_grammar(Text("test", text.splitlines()))


def random_grammar(seed, cycles=True):
    """Rules of one to four labels or symbols, some of them repeated or of probability 0."""
    rng = np.random.default_rng(seed)
    labels = ["TOP", "A", "B", "C", "D"][: rng.integers(2, 6)]
    items = [*labels[rng.integers(2) :], "'a'", "'b'"]
    lines = []
    for rank, label in enumerate(labels):
        sides = [list(rng.choice(items, rng.choice([1, 1, 2, 2, 3, 4]))) for _ in range(4)]
        if not cycles:
            sides = [side for side in sides if len(side) > 1 or side[0] not in labels[: rank + 1]]
        sides += [[rng.choice(["'a'", "'b'"])], ["'b'", "'a'"]]
        sides += sides[: rng.integers(2)]
        weights = rng.random(len(sides)) * (rng.random(len(sides)) > 0.1) + 1e-30
        for side, weight in zip(sides, weights / weights.sum(), strict=True):
            lines.append(f"{label} -> {' '.join(side)} [{weight:.15f}]")
    return grammar_of("%start TOP\n" + "\n".join(lines))


def all_messages(symbols, longest):
    lengths = range(1, longest + 1)
    return Corpus.from_messages(m for n in lengths for m in itertools.product(symbols, repeat=n))


def enumerate_parses(grammar, longest):
    """Every derivation of every short message, as its probability and its list of rules.

    The grammar must have no unary cycles.
    """
    rules = list(grammar)
    found = defaultdict(list)
    forms = [((), (0,), 1.0, ())]
    while forms:
        done, rest, probability, used = forms.pop()
        if not rest:
            found[done].append((probability, used))
        elif rest[0] < 0:
            forms.append(((*done, grammar.symbols[~rest[0]]), rest[1:], probability, used))
        else:
            for number, (lhs, rhs, p) in enumerate(rules):
                if lhs == rest[0] and p and len(done) + len(rhs) + len(rest) - 1 <= longest:
                    forms.append((done, (*rhs, *rest[1:]), probability * p, (*used, number)))
    return found


def bits(probability):
    return -math.log2(probability) if probability else math.inf
