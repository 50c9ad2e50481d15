"""The study of one language: which steps are run, and which claims follow from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import MAX_ATTRIBUTES, Lexicon
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress
from egi_cli.core.treebank import Treebank
from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.lexicon import write_lexicon
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.splits import MESSAGE_FILES, write_split
from egi_cli.languages.lexicon.learning import lexicon
from egi_cli.languages.segmentation import segment
from egi_cli.languages.splits import split
from egi_cli.measures.independence import padding_of
from egi_cli.measures.interpretation import interpret
from egi_cli.measures.saving import grammar_saving
from egi_cli.study.judging.baselines import baselines_claim
from egi_cli.study.judging.claim import Claim
from egi_cli.study.judging.control import Verdicts, control_claim
from egi_cli.study.judging.interpretation import interpretation_claim
from egi_cli.study.judging.meaning import judge_meaning, meaning_claim
from egi_cli.study.judging.prediction import prediction_claim
from egi_cli.study.judging.syntax import SyntaxVerdict
from egi_cli.study.judging.usage import Usage, usage_claim
from egi_cli.study.running import extras
from egi_cli.study.running.ladder import Ladder, Pool, cheapest
from egi_cli.study.running.methods import Run, run_method
from egi_cli.study.running.samples import Messages, Sample, affordable, draw_as_sent, length_limit
from egi_cli.study.running.steps import StepCache, Word
from egi_cli.study.settings import StudySettings

_MEANINGS_FILE = "meanings.csv"
_MEANT = 5  # times as many messages as are searched are related to their meanings


class Language(NamedTuple):
    """One input of a study."""

    name: str
    corpus: Corpus
    folder: Path
    meanings: Meanings | None = None
    group: str | None = None
    trees: Treebank | None = None
    control: "Language | None" = None


@dataclass(frozen=True)
class Findings:
    """All that a study learns about one language."""

    name: str
    group: str | None
    cache: StepCache
    verdicts: Verdicts
    claims: list[Claim]
    lexicon: Lexicon | None
    searched: list[Run]  # of the messages as sent; the verdict's grammar is the first
    ladder: Ladder
    other_runs: list[Run]

    @property
    def headline(self) -> str:
        return " ".join(claim.sentence for claim in self.claims if claim.sentence)

    @property
    def caveats(self) -> list[str]:
        return [caveat for claim in self.claims for caveat in claim.caveats]


def study_language(
    language: Language, settings: StudySettings, pool: Pool, path: Callable[[Run], str]
) -> Findings:
    """`path` gives the name by which the study's records know a grammar's file."""
    work = _Search(language, settings, pool.progress)
    verdicts, syntax = work.verdicts, work.verdicts.syntax
    control = language.control and _Search(language.control, settings, pool.progress).verdicts
    ladder = Ladder(work.distinct_sample(), not verdicts.usage.too_few, pool)
    best = cheapest(ladder.trial)

    given = (
        [extras.given_trees(work.sent, work.sent.trees, work.runs[0])] if work.sent.trees else []
    )
    others, words = [extras.refined(ladder.sample, best)] if settings.refine else [], None
    if settings.segment:
        extra, words = extras.segmented(ladder.sample, best, pool)
        others.append(extra)
    found, interpretation = work.relate_to_meanings(words)

    structure = {"structure": verdicts.structure}
    claims = [
        usage_claim(verdicts.usage, work.padding),
        meaning_claim(verdicts.meaning if language.meanings else None, syntax.kind == "none"),
        syntax.claim((path(work.runs[0]), path(work.runs[1]))),
        Claim(figures=structure, columns=structure),
        control_claim(verdicts, control),
        prediction_claim(syntax, work.held_out) if work.held_out else Claim(),
        *(extra.claim for extra in given),
        baselines_claim(ladder.comparisons(work.spoken.corpus)),
        ladder.trees_claim(path),
        *(extra.claim for extra in others),
        interpretation,
        Claim(caveats=list(work.remarks_on_sampling(ladder.sample))),
    ]
    searched = [*work.runs, *(run for extra in given for run in extra.runs)]
    other_runs = [run for extra in others for run in extra.runs]
    return Findings(
        language.name,
        language.group,
        work.cache,
        verdicts,
        claims,
        found,
        searched,
        ladder,
        other_runs,
    )


class _Search:
    """Writes a language's messages, searches for its two grammars, and reaches the verdicts."""

    def __init__(self, language: Language, settings: StudySettings, progress: Progress) -> None:
        self._language, self._settings, self._progress = language, settings, progress
        corpus, folder, self.cache = language.corpus, language.folder, StepCache(language.folder)
        self.spoken = everything = Messages.write(corpus, folder / "messages.txt")
        if language.meanings:
            write_meanings(language.meanings, folder / _MEANINGS_FILE)
        self.padding = padding_of(corpus)
        trimmed = corpus.without(self.padding).fill_empty()
        self._limit = length_limit(trimmed, settings)
        edits: list[Word] = [word for symbol in self.padding for word in ("--drop", symbol)]
        if self._limit:
            trimmed = trimmed.truncated(self._limit)
            edits += ["--truncate", self._limit]
        if edits:
            self.spoken = Messages.write(trimmed, file := folder / "trimmed.txt")
            self.cache.note(["convert", everything.file, *edits, "-o", file], file)

        rows, held_out = draw_as_sent(trimmed, settings)
        induction = Messages.write(trimmed.take(rows), folder / "sent" / MESSAGE_FILES[0])
        self.held_out = trimmed.take(held_out)
        if self.held_out:
            Messages.write(self.held_out, folder / "sent" / MESSAGE_FILES[1])
        trees = language.trees and self._trees_over(language.trees, corpus.take(rows))
        name = f"{language.name}/sent"
        self.sent = Sample(name, self.cache, settings, induction, None, self.spoken, trees)
        self.runs = [run_method(m, self.sent, progress) for m in ("induced", "finite-state")]

        usage, grammars = Usage.of(corpus), [read_grammar(run.file) for run in self.runs]
        self.verdicts = Verdicts(
            usage,
            SyntaxVerdict(induction.corpus, grammars[0], grammars[1], usage),
            judge_meaning(corpus, language.meanings, seed=settings.seed, progress=progress),
            None if usage.collapsed else grammar_saving(corpus, settings.seed),
        )

    def distinct_sample(self) -> Sample:
        """The paper's induction and held-out sets."""
        language, settings, (corpus, file) = self._language, self._settings, self.spoken
        distinct, folder = corpus.distinct(), language.folder
        if len(distinct) == 1:
            only = Messages.write(distinct, folder / MESSAGE_FILES[0])
            self.cache.note(["convert", file, "--distinct", "-o", only.file], only.file)
            return Sample(language.name, self.cache, settings, only)

        fraction, cap, seed = settings.fraction, settings.cap, settings.seed
        if not cap and fraction * len(distinct) > affordable(distinct):
            cap = affordable(distinct)
        parts = split(corpus, fraction=fraction, cap=cap, seed=seed)
        write_split(corpus, language.meanings, parts.rows, folder)
        induction = Messages(parts.induction, folder / MESSAGE_FILES[0])
        held_out = Messages(parts.held_out, folder / MESSAGE_FILES[1])
        words: list[Word] = ["split", file, "--fraction", str(fraction), "--seed", seed]
        words += ["--cap", cap] if cap else []
        words += ["--meanings", folder / _MEANINGS_FILE] if language.meanings else []
        self.cache.note([*words, "--out", folder], induction.file)
        known = self.spoken if cap else None
        return Sample(language.name, self.cache, settings, induction, held_out, known)

    def relate_to_meanings(self, words: extras.Words | None) -> tuple[Lexicon | None, Claim]:
        """The lexicon, and what the parts of the grammar say. With `words`, both are over those."""
        corpus, meanings, seed = self._language.corpus, self._language.meanings, self._settings.seed
        if not meanings:
            return None, Claim()
        most = _MEANT * (self._settings.cap or affordable(self.spoken.corpus))
        rows = np.sort(np.random.default_rng(seed).permutation(len(corpus))[:most])
        said, spoken, meanings = (
            corpus.take(rows),
            self.spoken.corpus.take(rows),
            meanings.take(rows),
        )
        grammar = self.verdicts.syntax.free.grammar
        if words:
            said = spoken = segment(spoken, inventory=words.inventory).corpus
            grammar = words.grammar
        found = None
        if len(meanings.attributes) <= MAX_ATTRIBUTES:
            found = lexicon(said, meanings, seed=seed, progress=self._progress)
            write_lexicon(found, self._language.folder / "language.lexicon")
        result = interpret(grammar, spoken, meanings, seed=seed, progress=self._progress)
        return found, interpretation_claim(result, over_words=bool(words))

    def remarks_on_sampling(self, distinct: Sample) -> Iterator[str]:
        usage, searched = self.verdicts.usage, len(self.sent.induction.corpus)
        if self._limit:
            yield (
                f"The grammars are of each message’s first {self._limit} symbols, which can hide"
                " hierarchy; with --cap, that many messages are taken whole."
            )
        if searched < int(self._settings.fraction * usage.messages):
            yield (
                f"The grammar is from a random sample of {searched:,} of the {usage.messages:,}"
                " messages; --cap sets its size."
            )
        if distinct.language and len(distinct.induction.corpus) < int(
            self._settings.fraction * usage.distinct
        ):
            size = len(distinct.induction.corpus)
            yield f"The baselines are compared with a sample of {size:,} distinct messages."

    def _trees_over(self, trees: Treebank, messages: Corpus) -> Treebank | None:
        """The user's tree for each of these messages that has one, trimmed as they are."""
        trees = trees.take(np.flatnonzero(trees.parsed))
        rows = messages.rows_in(trees.corpus)
        trees = trees.take(rows[rows >= 0])
        padding = np.isin(trees.corpus.symbols, self.padding)[trees.corpus.tokens]
        trees = trees.without_leaves(padding)
        if self._limit:
            trees = trees.without_leaves(trees.corpus.positions >= self._limit)
        spoken = ~np.isin(trees.corpus.symbols, self.padding)[trees.corpus.tokens]
        return trees.take(np.flatnonzero(spoken[trees.corpus.offsets[:-1]])) or None
