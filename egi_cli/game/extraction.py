"""The language of a trained game: what its sender says about the test images."""

import logging

import numpy as np
import torch

from egi_cli.core.corpus import EMPTY, Corpus
from egi_cli.core.devices import choose_device, choose_precision
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.core.memory import keep_freed_memory
from egi_cli.core.progress import Progress, silent
from egi_cli.formats.files import FileName
from egi_cli.formats.runs import RunFolder
from egi_cli.game.run import GAME, VISION, frozen_game, read_settings
from egi_cli.game.training import Epoch, best_epoch

log = logging.getLogger(__name__)


def extract(
    folder: FileName,
    *,
    distinct: bool = False,
    drop_empty: bool = False,
    device: str = "auto",
    precision: str = "auto",
    progress: Progress = silent,
) -> tuple[Corpus, Meanings]:
    """Return the greedy messages of a run's best epoch so far, and the images that they describe.

    An empty message is the symbol `<empty>`, unless `drop_empty` leaves it out. `distinct` leaves
    out any message that has occurred before.
    """
    run = RunFolder(folder)
    settings = read_settings(run, "game")
    place = choose_device(device)
    if not run.has(GAME):
        raise EgiError(f"{run}: no epoch of its game is done yet; `egi train-game` goes on with it")
    state = run.read(GAME)
    best = best_epoch([Epoch(**epoch) for epoch in state["history"]])
    game = frozen_game(settings, run.read(VISION), _precision(precision, best, place))
    game.load_state_dict(state["best_weights"])

    keep_freed_memory()
    corpus, meanings = game.to(place).language(settings.test_set, progress)
    spoken = np.flatnonzero(corpus.tokens_in([EMPTY])[corpus.offsets[:-1]] < 0)
    if not len(spoken):
        raise EgiError(f"{run}: the sender's messages are all empty; train it for longer")
    log.info(
        f"epoch {best.epoch}, validation accuracy {best.validation_accuracy:.3f}:"
        f" {len(spoken):,} messages, {len(corpus.take(spoken).distinct()):,} distinct,"
        f" {(corpus.lengths[spoken] < settings.length).sum():,} short;"
        f" {len(corpus) - len(spoken):,} empty ones {'left out' if drop_empty else 'as well'}"
    )
    if drop_empty:
        corpus, meanings = corpus.take(spoken), meanings.take(spoken)
    first = corpus.distinct_rows()[0]
    return (corpus.take(first), meanings.take(first)) if distinct else (corpus, meanings)


def _precision(asked: str, epoch: Epoch, device: torch.device) -> torch.dtype:
    """By default the epoch's own precision, unless that is bfloat16 and would be slow here."""
    if asked != "auto" or epoch.precision == "float32":
        return choose_precision(epoch.precision if asked == "auto" else asked, device)
    dtype = choose_precision("auto", device)
    if dtype != torch.bfloat16:
        log.info("trained in bfloat16 but run here in float32, so a few messages may differ")
    return dtype
