"""How often the verdict of `egi analyze` is right, on languages whose structure is known.

    python -m benchmarks.calibration [FAMILY...]

Prints a line for each language and then the counts for docs/analyze.md; fails on a missed target.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Skipped, reference
from egi_cli.core.corpus import Corpus
from egi_cli.core.progress import silent
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import parse_grammar
from egi_cli.formats.messages import read_messages
from egi_cli.languages.baselines import BASELINES, random_messages
from egi_cli.languages.sampling import sample
from egi_cli.languages.structured import structured
from egi_cli.study.language import Language, study_language
from egi_cli.study.runs import StudySettings
from egi_cli.study.trials import Workers
from egi_cli.study.verdict import Verdict

CLAIMS = (*BASELINES, "hierarchy")
# Symbols, the lengths of messages, and how many are sent. Languages take these in turn.
_SIZES = [
    (6, [5], 300),
    (13, [5], 1000),
    (10, [4], 100),
    (8, [3, 4, 5, 6, 7], 500),
    (27, [10], 1000),
    (27, [3], 600),
    (6, [10], 2000),
    (4, [6], 150),
]
# Symbols, the length of a string, strings, and how many are sent.
_MEMORISED = [
    (10, 8, 8, 600),
    (6, 10, 30, 2000),
    (20, 8, 50, 4000),
    (13, 6, 200, 2000),
    (13, 6, 300, 9000),
    (27, 10, 200, 4000),
]
_NESTING = """
TOP -> NP VP [1.0]
NP -> D N [0.6] | D A N [0.25] | D N PP [0.15]
VP -> V NP [0.6] | V NP PP [0.2] | V [0.1] | S C TOP [0.1]
PP -> P NP [1.0]
"""
_WORDS = {"D": 3, "N": 12, "A": 5, "V": 8, "P": 3, "S": 2, "C": 1}


class Family(NamedTuple):
    """Languages by number, and for some claims the fewest and the most that may get it."""

    make: Callable[[int], Corpus]
    languages: int
    targets: dict[str, tuple[int, int]]


def uniform(number: int) -> Corpus:
    rng, symbols, lengths = _start(number)
    return random_messages(list(map(str, range(symbols))), lengths, rng)


def slots(number: int) -> Corpus:
    """Each position has its own uneven distribution, and ignores the others."""
    rng, symbols, lengths = _start(number)
    slot = rng.dirichlet(np.full(symbols, 0.7), (lengths.max(), 1))
    return _chains(np.repeat(slot, symbols, axis=1), lengths, rng)


def markov(number: int) -> Corpus:
    """Each symbol depends on the one before it, by one sparse table."""
    rng, symbols, lengths = _start(number)
    lengths = np.tile(lengths, 3)  # since most will be repeats
    table = rng.dirichlet(np.full(symbols, 0.15), symbols)
    return _chains(np.repeat([table], lengths.max(), axis=0), lengths, rng)


def memorised(number: int) -> Corpus:
    """Up to a few hundred random strings, sent over and over with one symbol in ten redrawn."""
    rng = np.random.default_rng(number)
    symbols, length, strings, sent = _MEMORISED[number]
    messages = rng.choice(rng.integers(symbols, size=(strings, length)), sent)
    noise = rng.integers(symbols, size=messages.shape)
    return Corpus.from_messages(np.where(rng.random(messages.shape) < 0.1, noise, messages))


def nested(number: int) -> Corpus:
    """Sentences of a small English-like grammar whose phrases recur and nest."""
    words = [f"{c} -> '{c}{i}' [{1 / n}]" for c, n in _WORDS.items() for i in range(n)]
    grammar = parse_grammar(Text("nested", [*_NESTING.splitlines(), *words]))
    return sample(grammar, 1000, seed=number)


FAMILIES = {
    "uniform": Family(uniform, 40, dict.fromkeys(BASELINES, (0, 2))),
    "slots": Family(slots, 8, {"positional": (0, 0)}),
    "markov": Family(markov, 8, {"markov": (0, 0)}),
    "memorised": Family(memorised, len(_MEMORISED), {"hierarchy": (0, 0)}),
    "nested": Family(nested, 2, {}),
    "structured": Family(
        lambda number: structured(27, (5, 10)[number], count=2500).messages,
        2,
        {"positional": (2, 2)},
    ),
    "paper": Family(
        lambda number: read_messages(reference(f"corpora/paper/V27L10s{number}_full.txt")),
        3,
        {"positional": (3, 3)},
    ),
}


def judge(corpus: Corpus) -> Verdict:
    """The verdict of `egi analyze` with its defaults, without the report."""
    with tempfile.TemporaryDirectory() as folder:
        language = Language("language", corpus, Path(folder))
        return study_language(language, StudySettings(), Workers(None, silent)).verdict


def claims(verdict: Verdict) -> list[str]:
    return [*verdict.beats, *["hierarchy"] * verdict.hierarchy]


def _start(number: int) -> tuple[np.random.Generator, int, np.ndarray]:
    rng = np.random.default_rng([number, 99])
    symbols, lengths, messages = _SIZES[number % len(_SIZES)]
    return rng, symbols, rng.choice(lengths, messages)


def _chains(tables: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> Corpus:
    """Messages in which `tables[position, symbol before]` is the next symbol's distribution."""
    columns = [rng.integers(tables.shape[1], size=len(lengths))]
    for table in tables:
        columns.append(rng.multinomial(1, table[columns[-1]]).argmax(axis=1))
    rows = np.column_stack(columns[1:])
    return Corpus.from_messages(row[:length] for row, length in zip(rows, lengths, strict=True))


def _count_claims(name: str) -> Counter[str]:
    made: Counter[str] = Counter()
    for number in range(FAMILIES[name].languages):
        verdict = judge(FAMILIES[name].make(number))
        made.update(claims(verdict))
        savings = (f"{c.saved / c.mean:.1%}" for c in verdict.comparisons)
        figures = f"{verdict.usage.distinct} distinct; saves {' '.join(savings)}"
        print(
            f"{name} {number}: {figures}; parser {verdict.parser_saving:.1%};",
            *claims(verdict),
            flush=True,
        )
    return made


def main(names: list[str]) -> int:
    rows, missed = [["family", "languages", *CLAIMS], ["---"] * (2 + len(CLAIMS))], []
    for name in names or FAMILIES:
        try:
            made = _count_claims(name)
        except Skipped as reason:
            print(f"{name}: skipped, {reason}")
            continue
        rows.append([name, str(FAMILIES[name].languages), *(str(made[c]) for c in CLAIMS)])
        targets = FAMILIES[name].targets.items()
        missed += [f"{name}, {c}" for c, (low, high) in targets if not low <= made[c] <= high]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    print(*(f"MISSED: {target}" for target in missed), sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
