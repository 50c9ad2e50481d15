"""`score` for the files of a sweep: a row for each, on all cores."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from egi_cli import __version__
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings, check_aligned
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.formats.epochs import SavedEpochs
from egi_cli.formats.files import display_name
from egi_cli.formats.foreign.conversion import convert
from egi_cli.formats.meanings import read_meanings
from egi_cli.study import columns
from egi_cli.study.scoring.language import FIGURES, Language, Settings, figures_of
from egi_cli.study.scoring.paths import path_columns


def score_files(
    files: Sequence[str],
    settings: Settings,
    reading: Mapping[str, Any],
    *,
    meanings: Sequence[str] = (),
    fields: str | None = None,
    reference: str | None = None,
    progress: Progress = silent,
) -> Iterator[dict[str, Any] | EgiError]:
    """For each file in turn, its row, or else the reason that it has none.

    `reading` holds options of `convert`. `meanings` names one file for all the `files`, or one for
    each. A file is in memory only while it is scored.
    """
    if len(meanings) not in (0, 1, len(files)):
        raise EgiError(
            f"there are {len(files)} files to score and {len(meanings)} of meanings;"
            " give one for all, or one for each"
        )
    labels = path_columns(files, fields, (*FIGURES, columns.SIGNATURE))
    shared = read_meanings(meanings[0]) if len(meanings) == 1 else None
    other = None if reference is None else _read(reference, shared, reading)
    chosen = {key: value for key, value in {**settings._asdict(), **reading}.items() if value}
    parts = {"egi": __version__, "seed": settings.seed, **chosen}
    signature = "|".join(f"{key}:{_spell(value)}" for key, value in parts.items())

    def work(number: int) -> dict[str, Any] | EgiError:
        try:
            own = read_meanings(meanings[number]) if len(meanings) > 1 else shared
            figures = figures_of(_read(files[number], own, reading), other, settings)
        except EgiError as error:
            name = display_name(files[number])
            return EgiError(str(error) if name in str(error) else f"{name}: {error}")
        return labels[number] | figures | {columns.SIGNATURE: signature}

    for done, result in enumerate(map_in_threads(work, range(len(files))), 1):
        progress("Scoring", done, len(files))
        yield result


def _read(file: str, meanings: Meanings | None, reading: Mapping[str, Any]) -> Language:
    """A file's messages, with these meanings or else its own, and its accuracy if it has one."""
    saved = SavedEpochs(Path(file).parent)
    epoch = saved.epoch_of(Path(file))
    if meanings is None and epoch is not None:
        meanings = read_meanings(saved.meanings)
    wanted = (reading.get("meanings") or None) if meanings is None else False
    found = convert(file, **{**reading, "meanings": wanted})
    if meanings is not None:
        check_aligned(found.corpus, meanings)
    accuracy = found.accuracy if epoch is None else saved.accuracies().get(epoch)
    return Language(found.corpus, meanings or found.meanings, accuracy)


def _spell(value: Any) -> str:
    return ",".join(map(_spell, value)) if isinstance(value, list | tuple) else str(value)
