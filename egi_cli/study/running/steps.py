"""Steps that leave files, and that a later run skips if nothing about them has changed."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import egi_cli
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

    def commands(self) -> list[str]:
        """All of them, folder by folder, and each after those that make its inputs."""
        return [self._commands[file] for file in sorted(self._commands, key=self._turn)]

    def _turn(self, output: Path) -> tuple[tuple[str, ...], int, str]:
        stage = (".txt", ".trees", ".pcfg", ".json").index(output.suffix)
        late = output.stem == "refined" or (stage == 0 and output.stem != "trimmed")
        return output.parent.parts, 2 * stage + late, output.name

    def make(self, words: Sequence[Word], output: Path, build: Callable[[Path], object]) -> None:
        """Have `build` write `output`, unless it did so already for this command.

        The paths among the `words` are the files that the step reads or writes. A stamp holds a
        digest of their contents, of the command and of egi's own code.
        """
        command = self.note([*words, "-o", output], output)
        files = [word for word in [*words, output] if isinstance(word, Path)]
        stamp = output.with_name(f".{output.name}.stamp")
        present = all(map(Path.is_file, [stamp, *files]))
        if not present or stamp.read_bytes() != _digest(command, files).encode():
            build(output)
            write_text([_digest(command, files)], stamp)


@cache
def code_digest() -> str:
    """Of all of egi's source, since an edit can change results without changing the version."""
    sources = sorted(Path(egi_cli.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, sources))).hexdigest()


def _digest(command: str, files: list[Path]) -> str:
    digest = hashlib.sha256(ascii([code_digest(), command]).encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{digest.hexdigest()}\n"
