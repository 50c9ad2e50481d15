"""`egi train-game`"""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import click

from egi_cli.cli import neural, options
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.game.settings import CNN_STRIDES, MAX_VOCABULARY, PRESETS, VISION_SETTINGS


def _setting(
    name: str, text: str, kind: click.ParamType[Any] = neural.COUNT, metavar: str = "N"
) -> Callable[[options.Command], options.Command]:
    """An option that the preset fills in when it is not given."""
    key = name.replace("-", "_")
    paper, small = (
        (asdict(settings) | asdict(stopping))[key] or "none"
        for settings, stopping in (PRESETS[preset](1, 1) for preset in ("paper", "small"))
    )
    shown = str(paper) if paper == small else f"{paper}; small: {small}"
    return click.option(f"--{name}", type=kind, metavar=metavar, show_default=shown, help=text)


@click.command("train-game")
@click.option(
    "-V",
    "--vocabulary",
    type=click.IntRange(1, MAX_VOCABULARY),
    required=True,
    metavar="N",
    help="Symbols to choose from.",
)
@click.option(
    "-L",
    "--length",
    type=click.IntRange(1, MAX_CHART_LENGTH),
    required=True,
    metavar="N",
    help="Most symbols in a message.",
)
@click.option("--out", type=click.Path(), required=True, metavar="RUN", help="The run's folder.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="paper",
    help="Defaults: the paper's game, or one that learns in seconds.",
)
@click.option(
    "--ignore-position",
    is_flag=True,
    help="Show the receiver another image of the target's shape, colour and size, in any cell.",
)
@click.option(
    "--cnn-from",
    type=click.Path(),
    metavar="RUN",
    help="Use this run's images and frozen CNN, and skip pre-training.",
)
@click.option(
    "--save-messages",
    is_flag=True,
    help="Keep each epoch's validation messages, from the untrained epoch 0 on, for `egi score`.",
)
@_setting("max-steps", "Stop the game after this many updates.")
@_setting("target-accuracy", "Stop at this validation accuracy.", neural.Positive(1), "FRACTION")
@_setting("patience", "Epochs without progress to put up with.", click.IntRange(min=0))
@_setting("pixels", "Image size inside the CNN.", click.Choice(sorted(CNN_STRIDES)), "30|128")
@_setting("pretrain-steps", "Updates in the game that trains the CNN.")
@_setting("features", "Outputs of the CNN.")
@_setting("embedding", "Size of a symbol's embedding.")
@_setting("hidden", "Units in each LSTM.")
@_setting("distractors", "Wrong images in a round.")
@_setting("temperature", "Of the Gumbel-softmax.", neural.Positive(), "T")
@_setting("learning-rate", "Adam's rate.", neural.Positive(), "RATE")
@_setting("batch-size", "Rounds per update.")
@_setting("train-images", "Size of the training set.")
@_setting("validation-images", "Size of the validation set.")
@_setting("test-images", "Size of the test set.")
@options.seed
@neural.device
@neural.precision
@options.report_format
def command(
    vocabulary: int,
    length: int,
    out: str,
    preset: str,
    cnn_from: str | None,
    save_messages: bool,
    device: str,
    precision: str,
    report_format: str,
    **choices: Any,
) -> None:
    """Train two agents to talk about images.

    A sender describes an image of a shape, and a receiver picks it out among others. The game is
    played once to train a CNN, and again with that CNN frozen. RUN gets a checkpoint and a line in
    metrics.csv after every epoch. Give the same command again to go on with a run that was stopped,
    or with wider limits to train it further. The scores on the test set go to standard output.

    \b
    Examples:
      egi train-game -V 13 -L 5 --preset small --save-messages --out quick
      egi train-game -V 13 -L 5 --out V13L5
      egi train-game -V 27 -L 10 --cnn-from V13L5 --target-accuracy 0.95 --out V27L10
    """
    options.refuse_together("cnn_from", [*VISION_SETTINGS], "which brings its own CNN and images")
    neural.prepare_torch()
    given = {key: value for key, value in choices.items() if value is not None}
    settings, stopping = PRESETS[preset](vocabulary, length)
    stopping = replace(
        stopping, **{key: given.pop(key) for key in asdict(stopping) if key in given}
    )
    settings = replace(settings, **given)

    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.tables import Table, number
    from egi_cli.game.run import train_game

    with neural.memory_errors(), progress_bar() as progress:
        outcome = train_game(
            out,
            settings,
            stopping,
            cnn_from=cnn_from,
            save_messages=save_messages,
            device=device,
            precision=precision,
            progress=progress,
        )
    test = outcome.test
    row = {
        "run": out,
        "steps": outcome.steps,
        "best_epoch": outcome.best.epoch,
        "validation_accuracy": outcome.best.validation_accuracy,
        "test_accuracy": test.accuracy,
        "distinct_messages": test.distinct,
        "short_messages": test.short,
        "empty_messages": test.empty,
    }
    cells = [
        (key.replace("_", " "), number(value, 3 if isinstance(value, float) else 0))
        for key, value in row.items()
        if isinstance(value, int | float)
    ]
    write_report([row], [Table(out, [], cells)], report_format, "-")
