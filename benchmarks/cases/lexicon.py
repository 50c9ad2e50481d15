"""`lexicon`, `translate` and `generalisation`.

`python -m benchmarks.cases.lexicon` prints their accuracy, on seeds that nothing was tuned on.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks import planted, published
from benchmarks.harness import ROOT, Bench, Check, Growth, Skipped, Sweep, Timing, reference, stated
from benchmarks.planted import Planted, plant
from egi_cli import lexicon, translate, write_meanings, write_messages
from egi_cli.study.judging.meaning import judge_meaning

_CSAR = "corpora/lexicon/csar-procedural.jsonl.gz"
_MESSAGES, _MEANINGS = "egi.read_messages('m.txt')", "egi.read_meanings('meanings.csv')"
_MODEL = "egi lexicon m.txt meanings.csv --model-out m.lexicon"

SWEEPS = [
    Sweep("lexicon", "egi lexicon m.txt meanings.csv", f"egi.lexicon({_MESSAGES}, {_MEANINGS})"),
    Sweep(
        "translate",
        "egi translate m.lexicon m.txt",
        f"egi.translate(egi.read_lexicon('m.lexicon'), {_MESSAGES})",
        prepare=_MODEL,
    ),
    Sweep(
        "translate --meanings",
        "egi translate m.lexicon --meanings meanings.csv",
        f"egi.translate(egi.read_lexicon('m.lexicon'), meanings={_MEANINGS})",
        prepare=_MODEL,
    ),
]


def csar(bench: Bench) -> Iterator[Check]:
    setup = f"from benchmarks.published import csar\nall_ = csar({str(reference(_CSAR))!r})"
    total = bench.time_python("for each in all_: egi.lexicon(*each[1:3])", setup, threads=1)
    each = Timing(total.seconds / len(published.csar(reference(_CSAR))), total.megabytes)
    yield Check("a lexicon for one of CSAR's instances", each, "CSAR", stated(0.97), ratio=10)


def large_lexicons(bench: Bench) -> Iterator[Check | Growth]:
    def timed(language: Planted) -> Timing:
        write_messages(language.corpus, bench.folder / "m.txt")
        write_meanings(language.meanings, bench.folder / "meanings.csv")
        return bench.time(_MODEL)

    smaller = timed(plant(planted.concatenated, 20_000, (12,) * 5, noise=0.05))
    larger = timed(plant(planted.concatenated, 200_000, (12,) * 5, noise=0.05))
    yield Growth("lexicon, from 20,000 to 200,000 messages", larger, smaller, 12)
    game = bench.time(f"egi lexicon {ROOT}/data/game-V27L10.{{txt,meanings.csv}}")
    yield Check("lexicon, game-V27L10", game, "budget", stated(20), 1, 1000)
    for job, values in ("20 attributes", (4,) * 20), ("1,000 values", (1000, 5)):
        timing = timed(plant(planted.concatenated, 10_000, values, noise=0.05))
        yield Check(f"lexicon, 10,000 messages, {job}", timing, "budget", stated(60))


def generalisation(bench: Bench) -> Iterator[Check]:
    for size, seconds in (1000, 1), (10_000, 3):
        setup = f"from benchmarks.corpora import language\npairs = language({size})"
        timing = bench.time_python("egi.generalisation(*pairs)", setup)
        yield Check(f"generalisation, {size:,} messages", timing, "budget", stated(seconds))


TARGETS = [csar, large_lexicons, generalisation]


def _print_csar() -> None:
    scores: dict[tuple[bool, bool], list[float]] = {}
    for each in published.csar(reference(_CSAR), slice(1, None, 2)):  # the others were tuned on
        kind = each.name.startswith("Mixed"), "samps=500" in each.name
        scores.setdefault(kind, []).append(each.f1(lexicon(each.corpus, each.meanings)))
    print(f"Exact F1 on CSAR's instances: {np.mean(np.concatenate(list(scores.values()))):.3f}")
    for (fused, large), values in sorted(scores.items()):
        print(f"  fused: {fused}, {500 if large else 50} messages: {np.mean(values):.3f}")


def _print_translation() -> None:
    print("| Language | Read | Said exactly | Read, with noise |\n" + "| --- " * 4 + "|")
    for language in [*planted.COMPOSITIONAL, planted.holistic]:
        figures = []
        for noise in 0, 0.05:
            read, said = [], []
            for seed in range(200, 210):
                seen, unseen = plant(language, noise=noise, seed=seed).hold_out()
                found = lexicon(*seen)
                read.append(unseen.share_of(translate(found, unseen.corpus)))
                spoken = translate(found, meanings=unseen.meanings)
                said += [ours == theirs for ours, theirs in zip(spoken, unseen.corpus, strict=True)]
            figures += [f"{np.mean(read):.1%}", f"{np.mean(said):.1%}"]
        print(f"| {language.__name__} | {' | '.join(figures[:3])} |")


def _print_verdicts() -> None:
    shapes = [(300, (4, 4)), (300, (3,) * 3), (1000, (10, 10)), (2000, (5,) * 4), (5000, (4,) * 3)]
    others = [planted.partly_said, planted.holistic, planted.untrained, planted.unrelated]
    for language in planted.COMPOSITIONAL + others:
        kinds = Counter(
            judge_meaning(*plant(language, *shapes[seed % 5], 0.05 * (seed % 2), seed)).kind
            for seed in range(300, 320)
        )
        print(language.__name__, dict(kinds), flush=True)


if __name__ == "__main__":
    try:
        _print_csar()
    except Skipped as reason:
        print(f"CSAR's instances skipped: {reason}")
    _print_translation()
    _print_verdicts()
