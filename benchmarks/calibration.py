"""How often the verdicts of `egi analyze` are right, on languages whose structure is known.

    python -m benchmarks.calibration [syntax] [meaning] [baselines] [--keep FOLDER]

Prints a line for each language and then the tables of docs/analyze.md; fails on a missed target.
The thresholds were set on seeds under 100. `--keep` saves the grammars, and reuses those it has.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

from benchmarks import languages, planted
from egi_cli.core.corpus import Corpus
from egi_cli.core.progress import silent
from egi_cli.core.threads import thread_count
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.induction.induce import induce_rivals
from egi_cli.languages.baselines import BASELINES
from egi_cli.languages.splits import split
from egi_cli.measures.independence import padding_of
from egi_cli.study.judging.meaning import judge_meaning
from egi_cli.study.judging.syntax import POWER, Syntax, SyntaxVerdict
from egi_cli.study.judging.usage import Usage
from egi_cli.study.running.ladder import Ladder, Pool
from egi_cli.study.running.samples import Messages, Sample, draw_as_sent
from egi_cli.study.running.steps import StepCache
from egi_cli.study.settings import StudySettings

_FIRST_SEED = 100
_FINITE_STATE_SIZES = [300, 1000, 2000] * 3 + [300, 300, 1000, 5000]
_HIERARCHICAL_SIZES = [2000] * 5 + [300] * 2 + [1000, 5000]
_MEANING_SIZES = [300, 1000, 2000, 5000] * 3
_MEANING_SPACES = [(5, 5, 5, 5), (8, 8, 8), (4, 6, 3, 5, 4)]
_LADDER_SIZES = [300, 1000] * 3
_HIERARCHY = ("phrases", "recursion")


class Case(NamedTuple):
    family: Callable[..., Any]
    size: int
    seed: int

    def __str__(self) -> str:
        return f"{self.family.__name__}-{self.size}-{self.seed}"


Outcomes = dict[Case, Sequence[str]]
"""What was claimed for each language."""


def judge_syntax(corpus: Corpus, keep: Path | None = None, effort: float = 1.0) -> SyntaxVerdict:
    """The verdict of `egi analyze`, without the rest of a study. `keep` is its grammars' folder."""
    spoken = corpus.without(padding_of(corpus)).fill_empty()
    messages = spoken.take(draw_as_sent(spoken, StudySettings())[0])
    files = [keep / name for name in ("induced.pcfg", "finite-state.pcfg")] if keep else []
    if files and all(map(Path.exists, files)):
        free, finite = map(read_grammar, files)
    else:
        free, finite = (found.grammar for found in induce_rivals(messages, effort=effort))
        for grammar, file in zip((free, finite), files, strict=False):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_grammar(grammar, file)
    return SyntaxVerdict(messages, free, finite, Usage.of(corpus))


def beaten_baselines(corpus: Corpus) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        messages = Messages.write(split(corpus).induction, Path(folder, "induction.txt"))
        sample = Sample("language", StepCache(Path(folder)), StudySettings(), messages)
        comparisons = Ladder(sample, True, Pool(None, silent)).comparisons(corpus)
    return [comparison.baseline for comparison in comparisons if comparison.beaten]


def in_processes(work: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
    """Like `map`, with one core for each job."""
    with ProcessPoolExecutor(thread_count(), initializer=_use_one_core) as pool:
        yield from pool.map(work, jobs)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print("", *(f"| {' | '.join(map(str, line))} |" for line in lines), "", sep="\n", flush=True)


def syntax(keep: Path | None) -> Iterator[tuple[str, bool]]:
    finite = _cases(languages.FINITE_STATE, _FINITE_STATE_SIZES)
    nested = _cases(languages.HIERARCHICAL, _HIERARCHICAL_SIZES)
    said = _run(partial(_syntax_of, keep), [*finite, *nested], [*get_args(Syntax), "None"])

    def claimed(cases: Iterable[Case], kinds: Sequence[str] = _HIERARCHY) -> tuple[int, int]:
        found = [said[case][0] in kinds for case in cases]
        return sum(found), len(found)

    power, alarms = (
        {n: claimed(c for c in cases if c.size == n) for n in POWER} for cases in (nested, finite)
    )
    rows = [[f"{n:,}", *("{} of {}".format(*table[n]) for table in (power, alarms))] for n in POWER]
    print_table(["Messages", "Hierarchy found", "False alarms"], rows)
    layered = [case for case in nested if case.family is languages.layered]
    memorised = claimed((c for c in finite if c.family is languages.memorised), ["templates"])
    yield "hierarchy for at most 1% of finite-state ones", claimed(finite)[0] <= 0.01 * len(finite)
    yield "hierarchy for 90% of hierarchical ones", power[2000][0] >= 0.9 * power[2000][1]
    yield "no recursion in fixed layers", not claimed(layered, ["recursion"])[0]
    yield "templates for 90% of memorised ones", memorised[0] >= 0.9 * memorised[1]
    yield "the power that verdicts quote is the one measured", power == POWER


def meaning(_: Path | None) -> Iterator[tuple[str, bool]]:
    positive = _cases(planted.COMPOSITIONAL, _MEANING_SIZES)
    negative = _cases([planted.holistic, planted.untrained, planted.unrelated], _MEANING_SIZES)
    kinds = ["none", "holistic", "partial", "compositional", "None"]
    said = _run(_meaning_of, [*positive, *negative], kinds)
    found, false = (
        sum("compositional" in said[c] for c in cases) for cases in (positive, negative)
    )
    yield "compositional for 95% of planted ones", found >= 0.95 * len(positive)
    yield "compositional for no other", not false


def baselines(_: Path | None) -> Iterator[tuple[str, bool]]:
    own = {languages.uniform: "random", languages.slots: "positional", languages.markov: "markov"}
    said = _run(_baselines_of, _cases(own, _LADDER_SIZES), BASELINES)
    yield (
        "at most one language beats its own kind",
        sum(own[c.family] in said[c] for c in said) <= 1,
    )


def _cases(families: Iterable[Callable[..., Any]], sizes: Sequence[int]) -> list[Case]:
    families = list(families)
    return [Case(f, size, seed) for seed, size in enumerate(sizes, _FIRST_SEED) for f in families]


def _run(judge: Callable[[Case], list[str]], cases: list[Case], claims: Sequence[str]) -> Outcomes:
    """Judge each language, and print how many of each family get each claim."""
    said: Outcomes = {}
    for case, outcome in zip(cases, in_processes(judge, cases), strict=True):
        said[case] = outcome
        print(case, *outcome, flush=True)
    tried = Counter(case.family.__name__ for case in cases)
    made = Counter((case.family.__name__, claim) for case in cases for claim in said[case])
    rows = [
        [name, count, *(made[name, claim] for claim in claims)] for name, count in tried.items()
    ]
    print_table(["Languages", "Tried", *claims], rows)
    return said


def _syntax_of(keep: Path | None, case: Case) -> list[str]:
    verdict = judge_syntax(case.family(case.size, case.seed), keep and keep / str(case))
    return [str(verdict.kind), f"saves {verdict.saving:.1%}"]


def _meaning_of(case: Case) -> list[str]:
    """A third of the languages have 3% of their symbols wrong."""
    turn = (case.seed - _FIRST_SEED) // 4
    values, noise = _MEANING_SPACES[case.seed % 3], 0.03 * (turn == 2)
    return [
        str(judge_meaning(*planted.plant(case.family, case.size, values, noise, case.seed)).kind)
    ]


def _baselines_of(case: Case) -> list[str]:
    return beaten_baselines(case.family(case.size, case.seed))


def _use_one_core() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def main() -> bool:
    parts = {part.__name__: part for part in (syntax, meaning, baselines)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    if not set(given.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    targets = [target for name in given.parts or parts for target in parts[name](given.keep)]
    print(*(f"{'met' if met else 'MISSED'}: {target}" for target, met in targets), sep="\n")
    return not all(met for _, met in targets)


if __name__ == "__main__":
    sys.exit(main())
