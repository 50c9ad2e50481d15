"""From one set of messages to trees, a grammar and its measures, each kept in a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.core.treebank import Treebank
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.formats.messages import write_messages
from egi_cli.formats.results import read_results, write_results
from egi_cli.formats.treebank import read_treebank, write_treebank
from egi_cli.induction.bmm import label_bmm
from egi_cli.languages.baselines import Baseline, baseline
from egi_cli.measures.evaluation import evaluate
from egi_cli.parsers.branching import Shape, parse_branching
from egi_cli.parsers.ccl import parse_ccl
from egi_cli.study.steps import StepCache, Word
from egi_cli.study.verdict import PLAIN_SHAPES


@dataclass(frozen=True)
class StudySettings:
    """The choices that results depend on; the options of `egi analyze` by the same names."""

    parser: Literal["ccl", "diora"] = "ccl"
    search: Literal["best", "paper"] = "best"
    replicates: int = 5
    fraction: float = 0.9
    cap: int | None = None
    refine: bool = False
    segment: bool = False
    seed: int = 0


class Messages(NamedTuple):
    """A corpus and the file that holds it."""

    corpus: Corpus
    file: Path

    @classmethod
    def write(cls, corpus: Corpus, file: Path) -> "Messages":
        file.parent.mkdir(parents=True, exist_ok=True)
        write_messages(corpus, file)
        return cls(corpus, file)


class Run(NamedTuple):
    """One grammar: the trees that it was induced from, its file and its measures."""

    trees: str
    file: Path
    measures: dict[str, Any]
    steps: tuple[Path, ...]  # the files made on the way, from the messages to the measures
    inventory_bits: float = 0.0  # for spelling the words of a grammar over words

    @property
    def score(self) -> float:
        """The total description length, in bits a message."""
        bits = self.measures["total_dl"] + self.inventory_bits
        return float(bits / self.measures["induction_messages"])


@dataclass(frozen=True, eq=False)
class Sample:
    """Messages to induce from: a language's or a baseline's. Its files go beside theirs."""

    name: str
    cache: StepCache
    settings: StudySettings
    induction: Messages
    held_out: Messages | None = None
    language: Messages | None = None  # every known message, if the other two leave some out

    def draw(self, kind: Baseline, replicate: int) -> "Sample":
        """A baseline of the induction set."""
        seed = self.settings.seed * self.settings.replicates + replicate
        file = self.induction.file.parent / f"{kind}-{replicate}" / "induction.txt"
        self.cache.note(["baseline", kind, self.induction.file, "--seed", seed, "-o", file], file)
        drawn = Messages.write(baseline(self.induction.corpus, kind, seed=seed), file)
        return Sample(f"{self.name}/{file.parent.name}", self.cache, self.settings, drawn)

    def parse(self, trees: str) -> Path:
        """Write the trees of a parser or of a plain shape."""
        corpus, seed = self.induction.corpus, self.settings.seed
        words: list[Word] = [f"parse-{trees}", self.induction.file]
        if trees in PLAIN_SHAPES:
            words = ["parse-branching", self.induction.file, "--shape", trees]
        elif trees == "diora":
            words += ["--seed", seed]
        file = self.induction.file.with_name(f"{trees}.trees")
        self.cache.make(words, file, lambda to: write_treebank(_parse(corpus, trees, seed), to))
        return file

    def parsers_trees(self) -> Treebank:
        return read_treebank(self.parse(self.settings.parser))

    def stand_ins(self) -> dict[str, str]:
        """For each plain shape and the parser, the trees to induce from: no two of them equal."""
        parser = self.settings.parser
        treebanks = {str(parser): self.parsers_trees()}
        treebanks |= {s: parse_branching(self.induction.corpus, s) for s in PLAIN_SHAPES}
        return {
            kind: next(other for other in treebanks if _same(treebanks[other], treebanks[kind]))
            for kind in (*PLAIN_SHAPES, parser)
        }

    def induce(self, trees: str) -> Run:
        """Parse, label and evaluate."""
        search, seed = self.settings.search, self.settings.seed
        treebank = self.parse(trees)
        file = treebank.with_suffix(".pcfg")

        def label(target: Path) -> None:
            grammar = label_bmm(read_treebank(treebank), search=search, seed=seed).grammar
            write_grammar(grammar, target)

        self.cache.make(["label-bmm", treebank, "--search", search, "--seed", seed], file, label)
        return self.evaluate(trees, self.induction.file, treebank, file)

    def evaluate(self, trees: str, *steps: Path) -> Run:
        """Measure the grammar that is the last of these files."""
        file, seed = steps[-1], self.settings.seed
        name = f"{self.name}/{file.stem}"
        words: list[Word] = ["evaluate", file, "--induction", self.induction.file]
        for option, messages in (("--held-out", self.held_out), ("--language", self.language)):
            words += [option, messages.file] if messages else []
        words += ["--name", name, "--seed", seed, "--format", "json"]

        def measure(target: Path) -> None:
            row = evaluate(
                read_grammar(file),
                self.induction.corpus,
                held_out=self.held_out and self.held_out.corpus,
                language=self.language and self.language.corpus,
                name=name,
                seed=seed,
            )
            write_results([row], target, "json")

        result = file.with_suffix(".json")
        self.cache.make(words, result, measure)
        return Run(trees, file, read_results(result)[0], (*steps, result))


def _parse(corpus: Corpus, trees: str, seed: int) -> Treebank:
    if trees == "diora":
        from egi_cli.parsers.diora import parse_diora

        return parse_diora(corpus, seed=seed)
    return parse_ccl(corpus) if trees == "ccl" else parse_branching(corpus, cast(Shape, trees))


def _same(one: Treebank, other: Treebank) -> bool:
    one, other = one.brackets(), other.brackets()
    return np.array_equal(one.starts, other.starts) and np.array_equal(one.ends, other.ends)
