"""The messages that a game saved at each epoch. `docs/game.md` describes the files."""

import re
from pathlib import Path
from typing import NamedTuple

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages
from egi_cli.formats.results import read_results, write_results

_EPOCH, _ACCURACY = "epoch", "accuracy"
_MESSAGES = re.compile(rf"{_EPOCH}_(\d+)\.txt")


class SavedEpochs(NamedTuple):
    """A file of messages for each epoch, their shared meanings, and each epoch's accuracy."""

    folder: Path

    @classmethod
    def of_run(cls, run: Path) -> "SavedEpochs":
        return cls(run / "validation")

    @property
    def meanings(self) -> Path:
        return self.folder / "meanings.csv"

    @property
    def log(self) -> Path:
        return self.folder / f"{_ACCURACY}.csv"

    def exists(self) -> bool:
        return self.log.is_file() and self.meanings.is_file()

    def messages(self, epoch: int) -> Path:
        return self.folder / f"{_EPOCH}_{epoch}.txt"

    def epoch_of(self, file: Path) -> int | None:
        """The epoch whose messages the file holds, if it is one of these."""
        found = _MESSAGES.fullmatch(file.name)
        return int(found[1]) if found and self.exists() else None

    def accuracies(self) -> dict[int, float]:
        rows = read_results(self.log) if self.log.is_file() else []
        try:
            return {int(row[_EPOCH]): float(row[_ACCURACY]) for row in rows}
        except (KeyError, TypeError, ValueError) as error:
            raise EgiError(f"{self.log}: it is damaged; undo any edits to it") from error

    def write(self, epoch: int, corpus: Corpus, meanings: Meanings, accuracy: float) -> None:
        """Add an epoch, or replace one that was cut short."""
        self.folder.mkdir(exist_ok=True)
        if not self.meanings.is_file():
            write_meanings(meanings, self.meanings)
        accuracies = sorted((self.accuracies() | {epoch: accuracy}).items())
        write_results([{_EPOCH: e, _ACCURACY: a} for e, a in accuracies], self.log)
        write_messages(corpus, self.messages(epoch))
