"""`train-game`, `extract` and `parse-diora`, on the CPU."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Check, Skipped, Sweep, Timing, reference, stated

_SMALL = "egi train-game -V 13 -L 5 --preset small --device cpu"

SWEEPS = [
    Sweep(
        "train-game",
        f"rm -rf run && {_SMALL} --pretrain-steps 20 --max-steps {{size}} --patience 99 --out run",
        api=(
            "import dataclasses, tempfile; from egi_cli.game import run, settings; "
            "small = dataclasses.replace(settings.small_preset(13, 5)[0], pretrain_steps=20); "
            "run.train_game(tempfile.mkdtemp(dir='.'), small, settings.Stopping(99, {size}),"
            " device='cpu')"
        ),
        size=100,
    ),
    Sweep(
        "extract",
        "egi extract run{size} --device cpu --meanings-out extracted.csv",
        api="from egi_cli.game.extraction import extract; extract('run{size}', device='cpu')",
        prepare=f"{_SMALL} --pretrain-steps 20 --test-images {{size}} --out run{{size}}",
        size=4_000,
    ),
    Sweep(
        "parse-diora",
        "egi parse-diora m.txt --device cpu",
        api="egi.parse_diora(egi.read_messages('m.txt'), device='cpu')",
        size=500,
    ),
]

_STEPS = 100  # the first few dozen are slower, while the heap grows
_TRAINER = """
from egi_cli.cli.neural import prepare_torch
prepare_torch()
import torch
from egi_cli.formats.runs import RunFolder
from egi_cli.game.run import VISION, frozen_game, read_settings
from egi_cli.game.training import Trainer
run = RunFolder("V27L10")
game = frozen_game(read_settings(run, "game"), run.read(VISION), torch.{precision})
trainer = Trainer(game, torch.device("cpu"))
batches = trainer.deal_epoch(0)[:{steps}]
"""


def _full_size_run(bench: Bench) -> None:
    """The paper's largest game. It is barely trained, which makes no difference to its speed."""
    if not (bench.folder / "V27L10").exists():
        options = "--pixels 30 --pretrain-steps 10 --max-steps 30 --device cpu"
        bench.run(f"egi train-game -V 27 -L 10 {options} --out V27L10")


def _on_one_and_two_threads(
    job: str, one: Timing, two: Timing, against: str, baseline: float, ratio: float
) -> Iterator[Check]:
    yield Check(f"{job}, 1 thread", one, against, stated(baseline), ratio)
    yield Check(f"{job}, 2 threads", two, "egi on 1 thread", one.seconds)


def _game_step(bench: Bench, precision: str, baseline: float, ratio: float) -> Iterator[Check]:
    _full_size_run(bench)
    setup = _TRAINER.format(precision=precision, steps=_STEPS)
    one, two = (
        Timing(timing.seconds / _STEPS, timing.megabytes)
        for timing in (
            bench.time_python("for rounds in batches: trainer.step(rounds)", setup, threads)
            for threads in (1, 2)
        )
    )
    job = f"game step, V27 L10, {precision}"
    yield from _on_one_and_two_threads(job, one, two, f"EGG in {precision}", baseline, ratio)


def game_step_in_float32(bench: Bench) -> Iterator[Check]:
    yield from _game_step(bench, "float32", baseline=0.40, ratio=2.4)


def game_step_in_bfloat16(bench: Bench) -> Iterator[Check]:
    import torch

    from egi_cli.core.devices import choose_precision

    if choose_precision("auto", torch.device("cpu")) != torch.bfloat16:
        raise Skipped("needs a CPU with bfloat16 instructions")
    yield from _game_step(bench, "bfloat16", baseline=0.133, ratio=1.9)


def extract_the_test_set(bench: Bench) -> Iterator[Check]:
    _full_size_run(bench)
    one, two = (bench.time("egi extract V27L10 --device cpu", threads) for threads in (1, 2))
    yield from _on_one_and_two_threads("extract, 40,504 messages", one, two, "budget", 6, 1)


def diora_on_the_papers_largest_language(bench: Bench) -> Iterator[Check]:
    messages = reference("corpora/paper/V27L10s0_orig.txt")
    bench.run("echo 1 2 3 | egi parse-diora --device cpu")  # compile
    one, two = (
        bench.time(f"egi parse-diora {messages} --device cpu", threads) for threads in (1, 2)
    )
    yield from _on_one_and_two_threads("parse-diora, V27L10s0", one, two, "original DIORA", 92, 4)


TARGETS = [
    game_step_in_float32,
    game_step_in_bfloat16,
    extract_the_test_set,
    diora_on_the_papers_largest_language,
]
