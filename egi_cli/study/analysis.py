"""`analyze`: from messages to a verdict, a report and every file in between."""

import logging
from collections.abc import Mapping
from pathlib import Path

from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.extras import require
from egi_cli.core.limits import MAX_CHART_LENGTH, MAX_DIORA_LENGTH
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress, silent
from egi_cli.formats.files import FileName
from egi_cli.measures.interpretation import check_aligned
from egi_cli.study.folder import claim
from egi_cli.study.language import Language, study_language
from egi_cli.study.names import folder_names
from egi_cli.study.records import OUTPUTS, Study, write_records
from egi_cli.study.report import write_report
from egi_cli.study.runs import StudySettings
from egi_cli.study.trials import Workers

_MANY_TOKENS = 1_000_000

log = logging.getLogger(__name__)


def analyze(
    corpora: CorpusLike | Mapping[str, CorpusLike],
    out: FileName,
    *,
    settings: StudySettings = StudySettings(),  # noqa: B008 (it is immutable)
    meanings: MeaningsLike | Mapping[str, MeaningsLike] | None = None,
    groups: Mapping[str, str] | None = None,
    jobs: int | None = None,
    command: str = "",
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Study:
    """Test each language against the baselines, and write the study to the folder `out`.

    `corpora`, `meanings` and `groups` go by the languages' names; one language needs none. `jobs`
    grammars are induced at a time. Those that `out` already has, from the same messages and
    settings, are not induced again. The report quotes `command` as what made it.
    """
    named = corpora if isinstance(corpora, Mapping) else {"language": corpora}
    messages = {name: as_corpus(corpus, eos, drop) for name, corpus in named.items()}
    tables, groups = _meanings_by_name(meanings, list(named)), groups or {}
    for name in sorted({*tables, *groups} - set(named))[:1]:
        raise EgiError(f"there is no language called {quote(name)}")
    languages = [
        Language(name, corpus, Path(out, "runs", folder), tables.get(name), groups.get(name))
        for (name, corpus), folder in zip(messages.items(), folder_names(named), strict=True)
    ]
    written = [Path(out, name) for name in OUTPUTS] + [language.folder for language in languages]
    _check(languages, settings, written)

    with claim(Path(out), written):
        findings = [
            study_language(language, settings, Workers(jobs, progress, done, len(languages)))
            for done, language in enumerate(languages)
        ]
        progress("Writing the report", len(languages), len(languages))
        study = Study(settings, Path(out), findings)
        write_records(study)
        write_report(study, command)
    return study


def _meanings_by_name(meanings: MeaningsLike | None, names: list[str]) -> dict[str, Meanings]:
    """Each language's meanings. A dictionary that names no language holds the columns of all."""
    if isinstance(meanings, Mapping) and (
        not set(meanings).isdisjoint(names)
        or all(isinstance(m, Meanings) for m in meanings.values())
    ):
        return {name: as_meanings(table) for name, table in meanings.items()}
    return {} if meanings is None else dict.fromkeys(names, as_meanings(meanings))


def _check(languages: list[Language], settings: StudySettings, written: list[Path]) -> None:
    """Refuse, before any work, what would fail or do harm later."""
    if not languages or not all(len(language.corpus) for language in languages):
        raise EgiError("there are no messages to analyze")
    if settings.parser == "diora":
        require("torch", "DIORA")
    if settings.replicates < 2:
        raise EgiError("it takes two replicates of a baseline to know how much it varies")
    for _, corpus, _, meanings, _ in languages:
        if settings.parser == "diora":
            corpus.refuse_longer_than(MAX_DIORA_LENGTH, "DIORA")
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "evaluating a grammar")
        if meanings:
            check_aligned(corpus, meanings)
        source = corpus.origin and Path(corpus.origin.name).resolve()
        if source and any(source.is_relative_to(path.resolve()) for path in written):
            raise EgiError(f"{source}: the study would overwrite it; choose another folder")
    for name, corpus, *_ in languages:
        if not settings.cap and len(corpus.tokens) > _MANY_TOKENS < len(corpus.distinct().tokens):
            log.info("%s is large, so this will take long; `--cap 10000` studies a sample", name)
