"""The folder of a trained game. `docs/game.md` describes its files."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock

from egi_cli.core.errors import EgiError
from egi_cli.formats.checkpoint import read_checkpoint, unwrap, wrap, write_checkpoint
from egi_cli.formats.delimited import format_rows
from egi_cli.formats.files import FileName, read_text, write_text

_LOCK = ".lock"
_DRAFTS = ".*.part"  # what an atomic write leaves behind when its process is killed


class RunFolder:
    """The files of one run: its settings, a metrics log, and checkpoints known by name."""

    def __init__(self, path: FileName) -> None:
        self.path = Path(path)
        self._settings = self.path / "settings.json"

    def __str__(self) -> str:
        return str(self.path)

    @property
    def started(self) -> bool:
        return self._settings.exists()

    @contextlib.contextmanager
    def claim(self) -> Iterator[None]:
        """Be the folder's only writer. It must be new, empty or a run's."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            leftovers = {self.path / _LOCK, *self.path.glob(_DRAFTS)}
            if self.started:
                self.read_settings()
            elif set(self.path.iterdir()) - leftovers:
                raise EgiError(f"{self}: this folder holds other files; choose a new or empty one")
            lock = filelock.FileLock(self.path / _LOCK).acquire(timeout=0)
        except filelock.Timeout as error:
            raise EgiError(f"{self}: another process is training this run") from error
        except OSError as error:
            raise EgiError(f"{self}: cannot keep a run there: {error.strerror}") from error
        with lock:
            for draft in self.path.glob(_DRAFTS):
                draft.unlink()
            yield

    def read_settings(self) -> dict[str, Any]:
        if not self.started:
            raise EgiError(f"{self}: there is no run here; `egi train-game --out {self}` makes one")
        try:
            saved = json.loads("\n".join(read_text(self._settings).lines))
        except json.JSONDecodeError:
            saved = None
        return unwrap(saved, "run", self._settings)

    def write_settings(self, settings: Mapping[str, Any]) -> None:
        write_text([json.dumps(wrap(settings, "run"), indent=2), "\n"], self._settings)

    def write_metrics(self, rows: Sequence[Mapping[str, object]]) -> None:
        keys = list(rows[0])
        cells = ([row.get(key) for key in keys] for row in rows)
        rounded = ([round(v, 4) if isinstance(v, float) else v for v in row] for row in cells)
        write_text([format_rows([keys, *rounded])], self.path / "metrics.csv")

    def has(self, checkpoint: str) -> bool:
        return self._file(checkpoint).exists()

    def read(self, checkpoint: str) -> dict[str, Any]:
        return read_checkpoint(self._file(checkpoint), f"{checkpoint} checkpoint")

    def write(self, checkpoint: str, content: Mapping[str, Any]) -> None:
        write_checkpoint(content, f"{checkpoint} checkpoint", self._file(checkpoint))

    def discard(self, checkpoint: str) -> None:
        self._file(checkpoint).unlink(missing_ok=True)

    def _file(self, checkpoint: str) -> Path:
        return self.path / f"{checkpoint}.pt"
