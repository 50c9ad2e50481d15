"""Families of languages whose kind of grammar is known. The seed also picks a family's sizes.

A family is a function from a number of messages and a seed to the messages, with repeats.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from benchmarks import planted
from benchmarks.grammars import random_grammar
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import Grammar
from egi_cli.languages.sampling import sample

Family = Callable[[int, int], Corpus]
Rules = Mapping[str, Mapping[str, float]]
"""For each label, the start first, its right sides with their weights."""

_LONGEST = 30


def uniform(size: int, seed: int) -> Corpus:
    """Every symbol is as likely as any other, everywhere."""
    rng, symbols, lengths = _sizes(size, seed, 1)
    return _cut(rng.integers(symbols, size=(size, lengths.max())), lengths)


def slots(size: int, seed: int) -> Corpus:
    """Each position has its own uneven distribution, and ignores the others."""
    rng, symbols, lengths = _sizes(size, seed, 2)
    tables = rng.dirichlet(np.full(symbols, rng.uniform(0.3, 1)), lengths.max())
    return _cut(np.column_stack([rng.choice(symbols, size, p=p) for p in tables]), lengths)


def markov(size: int, seed: int) -> Corpus:
    """Each symbol depends on the one before it, by one sparse table."""
    rng, symbols, lengths = _sizes(size, seed, 3)
    return _cut(_walk(rng, symbols, size, lengths.max()), lengths)


def hidden_markov(size: int, seed: int) -> Corpus:
    """A chain of 4 to 10 states, each of which prefers a few of the symbols."""
    rng, symbols, lengths = _sizes(size, seed, 4)
    states = int(rng.integers(4, 11))
    emissions = rng.dirichlet(np.full(symbols, 1.5 / symbols), states)
    walks = _walk(rng, states, size, lengths.max())
    return _cut(rng.multinomial(1, emissions[walks]).argmax(axis=-1), lengths)


def memorised(size: int, seed: int) -> Corpus:
    """Random strings, each sent 15 to 60 times, with 5% to 15% of the symbols drawn again."""
    rng = np.random.default_rng([seed, 5])
    symbols, length = int(rng.integers(6, 28)), int(rng.integers(6, 11))
    strings = rng.integers(symbols, size=(max(8, size // rng.integers(15, 61)), length))
    messages = rng.choice(strings, size)
    noisy = rng.random(messages.shape) < rng.uniform(0.05, 0.15)
    return Corpus.from_messages(np.where(noisy, rng.integers(symbols, size=noisy.shape), messages))


def words(size: int, seed: int) -> Corpus:
    """Words of 2 to 4 symbols with no spaces: one for each attribute, or a few from one list."""
    rng = np.random.default_rng([seed, 6])
    if seed % 2:
        values = tuple(rng.integers(4, 9, rng.integers(3, 5)).tolist())
        return planted.plant(planted.concatenated, size, values, seed=seed).corpus
    lengths = rng.integers(2, 5, rng.integers(8, 31))
    spellings = [rng.integers(10, size=length).tolist() for length in lengths]
    counts = rng.integers(3 - rng.integers(2), 4 + rng.integers(2), size)
    drawn = (rng.integers(len(spellings), size=count) for count in counts)
    return Corpus.from_messages([s for word in row for s in spellings[word]] for row in drawn)


def padded(size: int, seed: int) -> Corpus:
    """Another family's messages, cut at random and filled up with one more symbol."""
    rng = np.random.default_rng([seed, 7])
    messages = (uniform, markov, hidden_markov)[seed % 3](size, seed + 500)
    width = int(messages.lengths.max())
    cut = (message[: rng.integers(3, width + 1)] for message in messages)
    return Corpus.from_messages([*row, *["pad"] * (width - len(row))] for row in cut)


def untrained(size: int, seed: int) -> Corpus:
    """What a recurrent sender with random weights says about random meanings."""
    rng, symbols, lengths = _sizes(size, seed, 8)
    codes = rng.integers(rng.integers(5, 11), size=(size, 4))
    return Corpus.from_messages(planted.untrained(codes, seed, symbols, int(lengths.max())))


def agreement(size: int, seed: int) -> Corpus:
    """Subjects agree with their verbs in 2 or 3 numbers, across relative clauses."""
    rng = np.random.default_rng([seed, 9])
    numbers, clause = range(rng.integers(2, 4)), rng.uniform(0.25, 0.35)
    rules = {"TOP": {f"NP{n} VP{n}": 1.0 for n in numbers}}
    for n in numbers:
        objects = {f"D N{n} W NP{m} T{m}": clause / 2 / len(numbers) for m in numbers}
        rules[f"NP{n}"] = {f"D N{n}": 1 - clause, f"D N{n} W VP{n}": clause / 2, **objects}
        rules[f"VP{n}"] = {f"I{n}": 0.4, **{f"T{n} NP{m}": 0.6 / len(numbers) for m in numbers}}
    classes = {f"{kind}{n}": rng.integers(2, 6) for kind in "NTI" for n in numbers}
    return _messages(rules | _classes({"D": 2, "W": 1, **classes}), size, seed)


def arithmetic(size: int, seed: int) -> Corpus:
    """Sums in brackets, and functions of them."""
    rng = np.random.default_rng([seed, 10])
    inner, call = rng.uniform(0.22, 0.32), rng.uniform(0.03, 0.12)
    rules = {
        "TOP": {"E O E": 1.0},
        "E": {"[ E O E ]": inner, "F [ E ]": call, "N": 1 - inner - call},
    }
    classes = {"N": rng.integers(4, 11), "O": rng.integers(2, 5), "F": rng.integers(1, 4)}
    return _messages(rules | _classes(classes), size, seed)


def dyck(size: int, seed: int) -> Corpus:
    """Balanced brackets of 2 to 4 kinds."""
    rng = np.random.default_rng([seed, 11])
    inside = dict(zip(["", "S", "S S"], rng.dirichlet([30, 20, 9]), strict=True))
    pairs = {f"<{k} {s} {k}>": p for k in range(rng.integers(2, 5)) for s, p in inside.items()}
    return _messages({"TOP": {"S": 0.3, "S S": 0.4, "S S S": 0.3}, "S": pairs}, size, seed)


def mirror(size: int, seed: int) -> Corpus:
    """A string, a middle, and the string backwards."""
    rng = np.random.default_rng([seed, 12])
    kinds, end = int(rng.integers(2, 7)), rng.uniform(0.15, 0.3)
    rules = {"S": {"M": end, **{f"{k} S {k}": (1 - end) / kinds for k in range(kinds)}}}
    return _messages(rules | _classes({"M": rng.integers(1, 5)}), size, seed)


def layered(size: int, seed: int) -> Corpus:
    """A finite language of 8 symbols a message: three fixed layers of pairs."""
    rng = np.random.default_rng([seed, 13])
    labels, symbols = int(rng.integers(5, 8)), int(rng.integers(8, 13))

    def pairs(prefix: str, below: int, count: int) -> dict[str, float]:
        drawn = rng.choice(below**2, count, replace=False)
        return {f"{prefix}{pair // below} {prefix}{pair % below}": 1.0 for pair in drawn}

    rules = {"TOP": pairs("A", labels, 6)}
    rules |= {f"A{label}": pairs("B", labels, 3) for label in range(labels)}
    rules |= {f"B{label}": pairs("", symbols, 3) for label in range(labels)}
    return _messages(rules, size, seed)


def random(size: int, seed: int) -> Corpus:
    """A random grammar, among those with a phrase in the middle of one of its own rules."""
    grammars = (random_grammar(1000 * seed + attempt) for attempt in range(1000))
    grammar = next(g for g in grammars if any(lhs in rhs[1:-1] for lhs, rhs, _ in g))
    return sample(grammar, size, seed=seed, max_length=_LONGEST)


FINITE_STATE: list[Family] = [
    uniform,
    slots,
    markov,
    hidden_markov,
    memorised,
    words,
    padded,
    untrained,
]
HIERARCHICAL: list[Family] = [agreement, arithmetic, dyck, mirror, layered, random]


def grammar_of(rules: Rules) -> Grammar:
    """Whatever has no rules is a symbol."""
    labels, symbols = list(rules), dict[str, int]()

    def item(name: str) -> int:
        return labels.index(name) if name in rules else ~symbols.setdefault(name, len(symbols))

    counted = [
        (labels.index(label), list(map(item, side.split())), weight)
        for label, sides in rules.items()
        for side, weight in sides.items()
    ]
    return CountedGrammar.from_rules(list(symbols), counted).named()[0]


def _messages(rules: Rules, size: int, seed: int) -> Corpus:
    return sample(grammar_of(rules), size, seed=seed, max_length=_LONGEST)


def _classes(sizes: Mapping[str, int | np.integer]) -> dict[str, dict[str, float]]:
    return {
        label: {f"{label.lower()}.{member}": 1.0 for member in range(size)}
        for label, size in sizes.items()
    }


def _sizes(size: int, seed: int, family: int) -> tuple[Generator, int, np.ndarray]:
    """5 to 27 symbols, and messages of up to 5 to 10 of them; a third vary in length."""
    rng = np.random.default_rng([seed, family])
    symbols, longest = int(rng.integers(5, 28)), int(rng.integers(5, 11))
    return rng, symbols, rng.integers(3 if rng.random() < 1 / 3 else longest, longest + 1, size)


def _walk(rng: Generator, states: int, size: int, length: int) -> np.ndarray:
    table = rng.dirichlet(np.full(states, rng.uniform(1.5, 3) / states), states)
    columns = [rng.integers(states, size=size)]
    for _ in range(length - 1):
        columns.append(rng.multinomial(1, table[columns[-1]]).argmax(axis=1))
    return np.column_stack(columns)


def _cut(rows: Iterable[Sequence[int]], lengths: np.ndarray) -> Corpus:
    return Corpus.from_messages(row[:length] for row, length in zip(rows, lengths, strict=True))
