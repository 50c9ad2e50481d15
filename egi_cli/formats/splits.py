"""The folder that `split` writes: the two sets of messages and, row for row, their meanings."""

from collections.abc import Sequence
from pathlib import Path

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.formats.files import all_or_none
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages

MESSAGE_FILES = ("induction.txt", "held-out.txt")
MEANING_FILES = ("induction.meanings.csv", "held-out.meanings.csv")


def write_split(
    corpus: Corpus, meanings: Meanings | None, rows: Sequence[Indices], folder: Path
) -> None:
    """Write the corpus's induction rows and its held-out rows: all the files, or none."""
    folder.mkdir(parents=True, exist_ok=True)
    files = zip(rows, MESSAGE_FILES, MEANING_FILES, strict=True)
    with all_or_none() as changes:
        for chosen, message_file, meaning_file in files:
            write_messages(corpus.take(chosen), folder / message_file)
            if meanings:
                write_meanings(meanings.take(chosen), folder / meaning_file)
            else:
                changes.remove(folder / meaning_file)  # an earlier split's would not line up
