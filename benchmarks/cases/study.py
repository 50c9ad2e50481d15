"""Controls, bracket scores, drawings and whole studies."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import languages
from benchmarks.harness import ROOT, Bench, Check, Sweep, Timing, reference, stated
from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import write_messages

_MESSAGES = "egi.read_messages('m.txt')"
_TREES = "egi.read_treebank('m.trees')"

SWEEPS = [
    Sweep(
        "parse-branching",
        "egi parse-branching m.txt --shape random",
        f"egi.write_treebank(egi.parse_branching({_MESSAGES}, 'random'), 'out')",
    ),
    *(
        Sweep(
            f"baseline {kind}",
            f"egi baseline {kind} m.txt",
            f"egi.write_messages(egi.baseline({_MESSAGES}, '{kind}'), 'out')",
        )
        for kind in ("random", "shuffled", "positional", "markov")
    ),
    Sweep(
        "baseline structured",
        "egi baseline structured -V 100 -L 10 -n {size}",
        "egi.write_messages(egi.structured(100, 10, count={size}).messages, 'out')",
    ),
    Sweep("split", "egi split m.txt --out parts", f"egi.split({_MESSAGES})"),
    Sweep(
        "compare",
        "egi compare m.trees left.trees",
        f"egi.compare({_TREES}, egi.read_treebank('left.trees'))",
        prepare="egi parse-branching m.txt --shape left -o left.trees",
    ),
    Sweep("draw", "egi draw m.trees", f"egi.draw({_TREES})", size=1000),
    Sweep("draw GRAMMAR", "egi draw g.pcfg", "egi.draw(egi.read_grammar('g.pcfg'))"),
    Sweep(
        "summarize",
        "egi summarize rows.json",
        "egi.summarize(egi.read_results('rows.json'))",
        size=1000,
        prepare="egi evaluate g.pcfg --induction m.txt --format json"
        " | awk '{ for (n = 0; n < {size}; n++) print }' > rows.json",
    ),
    Sweep(
        "analyze",
        "egi analyze m.txt --out $(mktemp -d ./study.XXXXXX)",
        f"import tempfile; egi.analyze({_MESSAGES}, tempfile.mkdtemp(dir='.'))",
        size=300,
    ),
]


def analyze(bench: Bench) -> Iterator[Check]:
    def study(file: Path) -> Timing:
        return bench.run(f"rm -rf study && egi analyze {shlex.quote(str(file))} --out study")

    _compile(bench)
    nested, long = bench.folder / "nested.txt", bench.folder / "long.txt"
    write_messages(languages.random(2000, 100), nested)
    yield Check("analyze, 2,000 messages", study(nested), "budget", stated(45))
    yield Check("analyze game-V13L5", study(ROOT / "data/game-V13L5.txt"), "budget", stated(90))
    write_messages(
        Corpus.from_messages(np.random.default_rng(0).integers(20, size=(2000, 512))), long
    )
    yield Check("analyze, 2,000 messages of 512 symbols", study(long), "budget", stated(300))
    timing = study(reference("corpora/paper/V27L10s0_full.txt"))
    yield Check("analyze V27L10s0_full", timing, "budget", stated(120), 1, 2000)


def paper_ccl(bench: Bench) -> Iterator[Check]:
    makefile = shlex.quote(str(ROOT / "paper" / "Makefile"))
    corpora = shlex.quote(str(reference("corpora/paper")))
    _compile(bench)
    timing = bench.run(f"rm -rf paper && make -f {makefile} paper-ccl CORPORA={corpora} OUT=paper")
    yield Check("make paper-ccl", timing, "budget", stated(180))


def _compile(bench: Bench) -> None:
    bench.run("egi baseline structured | egi analyze - --replicates 2 --out $(mktemp -d ./XXXXXX)")


TARGETS = [analyze, paper_ccl]
