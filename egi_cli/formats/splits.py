"""The folder that `split` writes: the two sets of messages and, row for row, their meanings."""

from collections.abc import Sequence
from pathlib import Path

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages

MESSAGE_FILES = ("induction.txt", "held-out.txt")
MEANING_FILES = ("induction.meanings.csv", "held-out.meanings.csv")


def write_split(
    corpus: Corpus, meanings: Meanings | None, rows: Sequence[Indices], folder: Path
) -> None:
    """Write the corpus's induction rows and its held-out rows."""
    folder.mkdir(parents=True, exist_ok=True)
    for chosen, message_file, meaning_file in zip(rows, MESSAGE_FILES, MEANING_FILES, strict=True):
        (folder / meaning_file).unlink(missing_ok=True)  # an earlier split's would not line up
        write_messages(corpus.take(chosen), folder / message_file)
        if meanings:
            write_meanings(meanings.take(chosen), folder / meaning_file)
