"""Scores for one language and for a sweep, and the way from there to a figure."""

import shlex
from collections.abc import Iterator

from benchmarks.harness import ROOT, Bench, Check, Sweep, reference, stated

_FIELDS = r"--fields 'V(?P<vocab>\d+)-s(?P<seed>\d+)'"
_ROWS = (
    'awk \'BEGIN { print "vocab,seed,epoch,structure,topsim"; for (n = 0; n < {size}; n++)'
    ' print n % 4 "," int(n / 4) % 5 "," int(n / 20) "," rand() "," rand() }\' > rows.csv'
)
_LANGUAGES = {
    "a trained game": f"""
messages = egi.read_messages('{ROOT}/data/game-V27L10.txt').take(range(size))
meanings = egi.read_meanings('{ROOT}/data/game-V27L10.meanings.csv').take(range(size))
""",
    "words": """
meanings = rng.integers(10, size=(size, 5))
messages = rng.integers(1, 30, size=(5, 10, 2))[range(5), meanings].reshape(size, -1)
""",
    "noise": """
meanings, messages = rng.integers(10, size=(size, 5)), rng.integers(30, size=(size, 10))
""",
}

SWEEPS = [
    Sweep(
        "score",
        "egi score m.txt --meanings meanings.csv",
        "egi.score(egi.read_messages('m.txt'), egi.read_meanings('meanings.csv'))",
        size=1000,
    ),
    Sweep(
        "summarize --by --over",
        "egi summarize rows.csv --by vocab --over epoch --format csv",
        "egi.summarize(egi.read_results('rows.csv'), by='vocab', over='epoch').rows()",
        prepare=_ROWS,
    ),
]


def score_in_memory(bench: Bench) -> Iterator[Check]:
    for size, seconds in ((1000, 1), (10_000, 5)):
        for name, language in _LANGUAGES.items():
            setup = f"import numpy\nrng, size = numpy.random.default_rng(0), {size}\n{language}"
            timing = bench.time_python("egi.score(messages, meanings)", setup)
            yield Check(
                f"egi.score, {size:,} messages of {name}", timing, "budget", stated(seconds)
            )


def score_sweep(bench: Bench) -> Iterator[Check]:
    runs = shlex.quote(str(reference("corpora/field/egg-sweep")))
    bench.run(f"egi score {runs}/V8-s0")
    timing = bench.time(
        f"egi score {runs}/*/interactions {_FIELDS} --format csv"
        " | egi summarize --by vocab --over epoch --plots-out figures/ --format latex"
    )
    yield Check("36 files of EGG to figures", timing, "budget", stated(30))

    bench.run(
        f"mkdir -p many && for n in 1 2 3 4 5; do cp -r --no-preserve=mode {runs} many/$n; done"
    )
    few, many = bench.run("egi score many/1"), bench.run("egi score many")
    yield Check(
        "180 files in the memory of 36", many, "budget", stated(150), 1, 1.1 * few.megabytes
    )


TARGETS = [score_in_memory, score_sweep]
