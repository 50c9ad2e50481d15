"""The study of one language: its grammars, those of its baselines, and the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.splits import MESSAGE_FILES, write_split
from egi_cli.languages.baselines import BASELINES, Baseline
from egi_cli.languages.splits import split
from egi_cli.study.extensions import MEANINGS_FILE, Extensions, extend
from egi_cli.study.overview import GrammarOverview, grammar_overview
from egi_cli.study.predictors import SimpleModels, simple_models
from egi_cli.study.runs import Messages, Run, Sample, StudySettings
from egi_cli.study.steps import StepCache, Word
from egi_cli.study.trials import Trial, Workers, cheapest, cheapest_trees, try_all_trees
from egi_cli.study.verdict import Comparison, Usage, Verdict, same_shape_share


class Language(NamedTuple):
    """One input of a study."""

    name: str
    corpus: Corpus
    folder: Path
    meanings: Meanings | None = None
    group: str | None = None


@dataclass(frozen=True)
class Findings:
    """All that a study learns about one language."""

    name: str
    group: str | None
    cache: StepCache
    verdict: Verdict
    grammars: Trial
    baselines: Mapping[Baseline, list[Trial]]  # for each replicate
    models: SimpleModels | None
    overview: GrammarOverview
    extensions: Extensions

    @property
    def cheapest(self) -> Run:
        return cheapest(self.grammars)


def study_language(language: Language, settings: StudySettings, workers: Workers) -> Findings:
    """Induce from the language with all kinds of trees, and from its baselines with their best."""
    name, usage = language.name, Usage.of(language.corpus)
    everything = Messages.write(language.corpus, language.folder / "messages.txt")
    own = _split(language, everything, usage, settings)
    kinds = () if usage.too_few else BASELINES

    firsts = workers.do(
        f"{name}: baselines", (0, 0.02), {k: partial(own.draw, k, 1) for k in kinds}
    )
    trials = try_all_trees([own, *firsts.values()], workers, (0.02, 0.55))
    baselines = {kind: [trials[sample]] for kind, sample in firsts.items()}

    def replicate(kind: Baseline, number: int) -> Trial:
        trees = cheapest_trees(baselines[kind][0])
        return {trees: own.draw(kind, number).induce(trees)}

    numbers = range(2, settings.replicates + 1)
    jobs = {(kind, n): partial(replicate, kind, n) for kind in kinds for n in numbers}
    for (kind, _), trial in workers.do(f"{name}: replicates", (0.55, 0.95), jobs).items():
        baselines[kind].append(trial)

    best = cheapest(trials[own])
    comparisons = [
        Comparison(
            kind,
            best.score,
            [cheapest(trial).score for trial in baselines[kind]],
            _overlap(firsts[kind].induction.corpus, language.corpus),
        )
        for kind in kinds
    ]
    scores = {trees: run.score for trees, run in trials[own].items()}
    treebank = own.parsers_trees()
    models = own.held_out and simple_models(own.induction.corpus, own.held_out.corpus)
    ngram_saving = 1 - models.ngram / models.per_position if models else 0.0
    return Findings(
        name,
        language.group,
        own.cache,
        Verdict(
            usage, settings.parser, scores, comparisons, same_shape_share(treebank), ngram_saving
        ),
        trials[own],
        baselines,
        models,
        grammar_overview(read_grammar(best.file), treebank),
        extend(own, best, everything, language.meanings, workers),
    )


def _split(
    language: Language, everything: Messages, usage: Usage, settings: StudySettings
) -> Sample:
    folder, cache = language.folder, StepCache(language.folder)
    if language.meanings:
        write_meanings(language.meanings, folder / MEANINGS_FILE)
    if usage.distinct == 1:
        only = Messages.write(language.corpus.distinct(), folder / "induction.txt")
        cache.note(["convert", everything.file, "--distinct", "-o", only.file], only.file)
        return Sample(language.name, cache, settings, only)

    fraction, cap, seed = settings.fraction, settings.cap, settings.seed
    parts = split(language.corpus, fraction=fraction, cap=cap, seed=seed)
    write_split(language.corpus, language.meanings, parts.rows, folder)
    induction = Messages(parts.induction, folder / MESSAGE_FILES[0])
    held_out = Messages(parts.held_out, folder / MESSAGE_FILES[1])
    words: list[Word] = ["split", everything.file, "--fraction", str(fraction), "--seed", seed]
    words += ["--cap", cap] if cap else []
    words += ["--meanings", folder / MEANINGS_FILE] if language.meanings else []
    cache.note([*words, "--out", folder], induction.file)
    known = everything if cap else None
    return Sample(language.name, cache, settings, induction, held_out, known)


def _overlap(drawn: Corpus, language: Corpus) -> float:
    first, which = Corpus.concatenate([language, drawn]).distinct_rows()
    return float(np.mean(first[which[len(language) :]] < len(language)))
