"""The ways from a sample to a grammar, as the rows of `METHODS`, and running one of them."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.formats.results import read_results, write_results
from egi_cli.formats.treebank import read_treebank, write_treebank
from egi_cli.induction.bmm import label_bmm
from egi_cli.induction.induce import Rivals, induce_rivals
from egi_cli.measures.evaluation import evaluate
from egi_cli.parsers.branching import Shape, parse_branching
from egi_cli.parsers.ccl import parse_ccl
from egi_cli.study.running.samples import Sample
from egi_cli.study.running.steps import Word

Files = tuple[Path, ...]
"""What a method wrote, in order. The last is the grammar."""


class Run(NamedTuple):
    """One grammar: the method that made it, its file and its measures."""

    method: str
    file: Path
    measures: dict[str, Any]
    steps: Files  # from the messages to the measures
    inventory_bits: float = 0.0  # for spelling the words of a grammar over words

    @property
    def score(self) -> float:
        """The total description length, in bits a message."""
        bits = self.measures["total_dl"] + self.inventory_bits
        return float(bits / self.measures["induction_messages"])


class Method(NamedTuple):
    title: str
    induce: Callable[[Sample, Progress], Files]
    parse: Callable[[Sample], Path] | None = None
    """For a method that labels fixed trees, what writes those."""


def run_method(name: str, sample: Sample, progress: Progress = silent) -> Run:
    return measure(name, sample, METHODS[name].induce(sample, progress))


def measure(method: str, sample: Sample, files: Files) -> Run:
    """Evaluate the grammar that is the last of these files."""
    file, seed = files[-1], sample.settings.seed
    name = f"{sample.name}/{file.stem}"
    words: list[Word] = ["evaluate", file, "--induction", sample.induction.file]
    for option, messages in (("--held-out", sample.held_out), ("--language", sample.language)):
        words += [option, messages.file] if messages else []
    words += ["--name", name, "--seed", seed, "--format", "json"]

    def build(target: Path) -> None:
        row = evaluate(
            read_grammar(file),
            sample.induction.corpus,
            held_out=sample.held_out and sample.held_out.corpus,
            language=sample.language and sample.language.corpus,
            name=name,
            seed=seed,
        )
        write_results([row], target, "json")

    result = file.with_suffix(".json")
    sample.cache.make(words, result, build)
    return Run(method, file, read_results(result)[0], (sample.induction.file, *files, result))


def _labelling(title: str, parse: Callable[[Sample], Path]) -> Method:
    """The paper's method: `label-bmm` on the trees of a parser."""

    def induce(sample: Sample, _: Progress) -> Files:
        search, seed, trees = sample.settings.search, sample.settings.seed, parse(sample)

        def build(target: Path) -> None:
            write_grammar(label_bmm(read_treebank(trees), search=search, seed=seed).grammar, target)

        file = trees.with_suffix(".pcfg")
        sample.cache.make(["label-bmm", trees, "--search", search, "--seed", seed], file, build)
        return trees, file

    return Method(title, induce, parse)


def _write_trees(
    sample: Sample, name: str, words: list[Word], make: Callable[[], Treebank]
) -> Path:
    file = sample.file(f"{name}.trees")
    sample.cache.make(words, file, lambda target: write_treebank(make(), target))
    return file


def _plain(shape: Shape, sample: Sample) -> Path:
    corpus, file = sample.induction
    words: list[Word] = ["parse-branching", file, "--shape", shape]
    return _write_trees(sample, shape, words, lambda: parse_branching(corpus, shape))


def _ccl(sample: Sample) -> Path:
    corpus, file = sample.induction
    return _write_trees(sample, "ccl", ["parse-ccl", file], lambda: parse_ccl(corpus))


def _diora(sample: Sample) -> Path:
    from egi_cli.parsers.diora.parser import parse_diora

    (corpus, file), seed = sample.induction, sample.settings.seed
    words: list[Word] = ["parse-diora", file, "--seed", seed]
    return _write_trees(sample, "diora", words, lambda: parse_diora(corpus, seed=seed))


def _given(sample: Sample) -> Path:
    write_treebank(cast(Treebank, sample.trees), sample.file("given.trees"))
    return sample.file("given.trees")


def _search(shape: str, sample: Sample, progress: Progress) -> Files:
    """One search gives the grammars of both shapes, so both are written and one is returned."""
    corpus, messages = sample.induction
    effort, seed = sample.settings.effort, sample.settings.seed
    words: list[Word] = ["induce", messages, "--effort", f"{effort:.12g}", "--seed", seed]
    words += ["--from", _given(sample)] if sample.trees else []

    @cache
    def rivals() -> Rivals:
        return induce_rivals(
            corpus, trees=sample.trees, effort=effort, seed=seed, progress=progress
        )

    files = {"any": sample.file("induced.pcfg"), "finite-state": sample.file("finite-state.pcfg")}
    sample.cache.make(words, files["any"], lambda to: write_grammar(rivals().free.grammar, to))
    sample.cache.make(
        [*words, "--shape", "finite-state"],
        files["finite-state"],
        lambda to: write_grammar(rivals().finite_state.grammar, to),
    )
    return (files[shape],)


METHODS = {
    "flat": _labelling("flat", partial(_plain, "flat")),
    "left": _labelling("left-branching", partial(_plain, "left")),
    "right": _labelling("right-branching", partial(_plain, "right")),
    "ccl": _labelling("CCL", _ccl),
    "diora": _labelling("DIORA", _diora),
    "given": _labelling("your", _given),
    "induced": Method("any shape", partial(_search, "any")),
    "finite-state": Method("finite-state", partial(_search, "finite-state")),
}
