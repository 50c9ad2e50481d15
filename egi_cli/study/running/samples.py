"""Sets of messages to induce from, each kept in a file, and how many of them a study takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.treebank import Treebank
from egi_cli.formats.messages import write_messages
from egi_cli.languages.baselines import Baseline, baseline
from egi_cli.study.running.steps import StepCache
from egi_cli.study.settings import StudySettings

MOST_MESSAGES = 10_000
_MOST_SYMBOLS = 120_000
_MOST_SPLITS = 5e6  # of all spans of all messages: what parsing costs
_FEWEST = 60  # messages; if that many are too long to parse often, they are cut
_CUT = 64


class Messages(NamedTuple):
    """A corpus and the file that holds it."""

    corpus: Corpus
    file: Path

    @classmethod
    def write(cls, corpus: Corpus, file: Path) -> "Messages":
        file.parent.mkdir(parents=True, exist_ok=True)
        write_messages(corpus, file)
        return cls(corpus, file)


@dataclass(frozen=True, eq=False)
class Sample:
    """Messages to induce from: a language's or a baseline's. Its files go beside theirs."""

    name: str
    cache: StepCache
    settings: StudySettings
    induction: Messages
    held_out: Messages | None = None
    language: Messages | None = None  # every known message, if the other two leave some out
    trees: Treebank | None = None  # the user's, over some of the induction messages

    def file(self, name: str) -> Path:
        return self.induction.file.with_name(name)

    def draw(self, kind: Baseline, replicate: int) -> "Sample":
        """A baseline of the induction set."""
        seed = self.settings.seed * self.settings.replicates + replicate
        file = self.file(f"{kind}-{replicate}") / "induction.txt"
        self.cache.note(["baseline", kind, self.induction.file, "--seed", seed, "-o", file], file)
        drawn = Messages.write(baseline(self.induction.corpus, kind, seed=seed), file)
        return Sample(f"{self.name}/{file.parent.name}", self.cache, self.settings, drawn)


def affordable(corpus: Corpus) -> int:
    """How many messages like these a study takes by default, so that it ends within minutes."""
    lengths = corpus.lengths.astype(np.float64)
    by_work = min(_MOST_SYMBOLS / lengths.mean(), _MOST_SPLITS / (lengths**3 / 6).mean())
    return int(np.clip(by_work, 1, MOST_MESSAGES))


def length_limit(corpus: Corpus, settings: StudySettings) -> int | None:
    """The length to cut messages to, if too few whole ones are affordable and no `cap` is set."""
    return _CUT if not settings.cap and affordable(corpus) < min(_FEWEST, len(corpus)) else None


def draw_as_sent(corpus: Corpus, settings: StudySettings) -> tuple[Indices, Indices]:
    """Random rows to induce from, and others to hold out. Repeats count like any other message.

    A very small corpus has none to spare.
    """
    rows = np.random.default_rng([settings.seed, 1]).permutation(len(corpus))
    size = len(rows) if len(rows) < _FEWEST else max(1, int(settings.fraction * len(rows)))
    size = min(size, settings.cap or affordable(corpus))
    held_out = min(max(1, round(size / settings.fraction) - size), MOST_MESSAGES)
    return np.sort(rows[:size]), np.sort(rows[size : size + held_out])
