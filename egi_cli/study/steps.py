"""Steps that leave files, and that a later run skips if nothing about them has changed."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from egi_cli import __version__
from egi_cli.formats.files import write_text

Word = str | int | Path


@dataclass(frozen=True)
class StepCache:
    """A folder of steps, each known by the `egi` command that would do the same there."""

    folder: Path
    _commands: dict[Path, str] = field(default_factory=dict)

    def note(self, words: Sequence[Word], output: Path) -> str:
        """Record the command that makes `output`."""
        spelt = (w.relative_to(self.folder).as_posix() if isinstance(w, Path) else w for w in words)
        self._commands[output] = shlex.join(["egi", *map(str, spelt)])
        return self._commands[output]

    def command(self, output: Path) -> str:
        return self._commands[output]

    def make(self, words: Sequence[Word], output: Path, build: Callable[[Path], object]) -> None:
        """Have `build` write `output`, unless it did so already for this command.

        The paths among the `words` are the files that the step reads or writes. A stamp holds a
        digest of their contents, of the command and of egi's version.
        """
        command = self.note([*words, "-o", output], output)
        files = [word for word in [*words, output] if isinstance(word, Path)]
        stamp = output.with_name(f".{output.name}.stamp")
        present = all(map(Path.is_file, [stamp, *files]))
        if not present or stamp.read_bytes() != _digest(command, files).encode():
            build(output)
            write_text([_digest(command, files)], stamp)


def _digest(command: str, files: list[Path]) -> str:
    digest = hashlib.sha256(ascii([__version__, command]).encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{digest.hexdigest()}\n"
