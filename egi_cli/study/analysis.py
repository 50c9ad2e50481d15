"""`analyze`: from messages to a verdict, a report and every file in between."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.extras import require
from egi_cli.core.limits import MAX_CHART_LENGTH, MAX_DIORA_LENGTH
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.core.progress import Progress, silent
from egi_cli.core.treebank import Treebank
from egi_cli.formats.files import FileName
from egi_cli.study.names import folder_names
from egi_cli.study.reporting.records import OUTPUTS, Study, grammar_path, write_records
from egi_cli.study.reporting.report import write_report
from egi_cli.study.running.folder import hold_folder
from egi_cli.study.running.ladder import Pool
from egi_cli.study.running.language import Language, study_language
from egi_cli.study.settings import StudySettings

Value = TypeVar("Value")


def analyze(
    corpora: CorpusLike | Mapping[str, CorpusLike],
    out: FileName,
    *,
    settings: StudySettings = StudySettings(),  # noqa: B008 (it is immutable)
    meanings: MeaningsLike | Mapping[str, MeaningsLike] | None = None,
    groups: Mapping[str, str] | None = None,
    trees: Treebank | Mapping[str, Treebank] | None = None,
    control: CorpusLike | Mapping[str, CorpusLike] | None = None,
    control_meanings: MeaningsLike | Mapping[str, MeaningsLike] | None = None,
    jobs: int | None = None,
    command: str = "",
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Study:
    """Say whether each language's parts have meanings and what grammar it takes; write it to `out`.

    `corpora` and `groups` go by the languages' names; one language needs none. `meanings`, `trees`
    and `control` go by name too, or are one for all. A control with no `control_meanings` has
    its language's, if it has as many messages. Grammars that `out` already has, from the same
    messages, settings and code, are not induced again. The report quotes `command`.
    """
    named = corpora if isinstance(corpora, Mapping) else {"language": corpora}
    names, groups = list(named), groups or {}
    tables, control_tables = (_meanings_by_name(m, names) for m in (meanings, control_meanings))
    treebanks, controls = _by_name(trees, names), _by_name(control, names)
    for name in sorted({*tables, *groups, *treebanks, *controls, *control_tables} - {*names})[:1]:
        raise EgiError(f"there is no language called {quote(name)}")

    languages, control_folders = [], dict[int, Path]()
    for name, folder in zip(names, folder_names(names), strict=True):
        corpus, place, beside = as_corpus(named[name], eos, drop), Path(out, "runs", folder), None
        if name in controls:
            other = as_corpus(controls[name], eos, drop)
            table = control_tables.get(
                name, tables.get(name) if len(other) == len(corpus) else None
            )
            shared = control_folders.setdefault(id(controls[name]), place / "control")
            beside = Language("control", other, shared, table)
        extras = tables.get(name), groups.get(name), treebanks.get(name), beside
        languages.append(Language(name, corpus, place, *extras))
    written = [Path(out, name) for name in OUTPUTS] + [language.folder for language in languages]
    _check(languages, settings, written)

    with hold_folder(Path(out), written):
        findings, path = [], partial(grammar_path, Path(out))
        for number, language in enumerate(languages, 1):
            which = f"{language.name} ({number} of {len(languages)}): " * (len(languages) > 1)
            pool = Pool(jobs, partial(_report_progress, progress, which))
            findings.append(study_language(language, settings, pool, path))
        progress("Writing the report", 0, 1)
        study = Study(settings, Path(out), findings)
        write_records(study)
        write_report(study, command)
    return study


def _report_progress(
    progress: Progress, which: str, activity: str, done: float, total: float
) -> None:
    progress(which + activity, done, total)


def _by_name(given: Value | Mapping[str, Value] | None, names: list[str]) -> Mapping[str, Value]:
    if given is None:
        return {}
    return given if isinstance(given, Mapping) else dict.fromkeys(names, given)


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
    inputs = [*languages, *(language.control for language in languages if language.control)]
    if not inputs or not all(len(language.corpus) for language in inputs):
        raise EgiError("there are no messages to analyze")
    if settings.parser == "diora":
        require("torch", "DIORA")
    if settings.replicates < 2:
        raise EgiError("it takes two replicates of a baseline to know how much it varies")
    if not 0 < settings.fraction < 1 or not settings.effort > 0:
        raise EgiError("the fraction must lie between 0 and 1, and the effort above 0")
    for language in inputs:
        corpus, trees = language.corpus, language.trees
        if settings.parser == "diora":
            corpus.refuse_longer_than(MAX_DIORA_LENGTH, "DIORA")
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "evaluating a grammar")
        if language.meanings:
            check_aligned(corpus, language.meanings)
        if trees is not None:
            for row in np.flatnonzero(trees.corpus.rows_in(corpus) < 0)[:1].tolist():
                raise EgiError(
                    f"{trees.corpus.locate(row)}: this tree is over none of the messages"
                    f" of {quote(language.name)}"
                )
        for origin in filter(None, [corpus.origin, trees.corpus.origin if trees else None]):
            source = Path(origin.name).resolve()
            if any(source.is_relative_to(path.resolve()) for path in written):
                raise EgiError(f"{source}: the study would overwrite it; choose another folder")
