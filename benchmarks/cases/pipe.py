"""The main pipe: `parse-ccl` and `label-bmm`."""

from collections.abc import Iterator

from benchmarks import corpora
from benchmarks.harness import ROOT, Bench, Check, Growth, Sweep, reference, stated
from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import write_messages

PIPE = "egi parse-ccl m.txt | egi label-bmm -o g.pcfg"


def start_up(bench: Bench) -> Iterator[Check]:
    yield Check("egi --help", bench.time("egi --help"), "budget", stated(0.1))
    bench.run(f"cp {ROOT}/data/game-V27L10.txt m.txt")
    timing = bench.run(f"export NUMBA_CACHE_DIR=cold; {PIPE}")
    yield Check("the pipe's first run, compiling", timing, "budget", stated(25))


def ccl(bench: Bench) -> Iterator[Check]:
    paper = reference("corpora/paper")
    timing = bench.time(f"egi parse-ccl {paper}/V6L5s0_orig.txt")
    yield Check("parse-ccl, 913 messages", timing, "original, -O2", stated(0.06), 0)
    timing = bench.time(f"egi parse-ccl {paper}/V27L10s0_orig.txt")
    yield Check("parse-ccl, 9,538 messages", timing, "original, -O2", stated(0.9))
    bench.run(f"cat {paper}/V27L10s?_full.txt > m.txt")
    timing = bench.time("egi parse-ccl m.txt")
    yield Check("parse-ccl, 121,509 messages", timing, "original, -O2", stated(9.6), 5)


def bmm(bench: Bench) -> Iterator[Check]:
    trees = reference("reference/ccl")
    for search, budget in ("paper", 2), ("best", 6):
        command = f"label-bmm --search {search}"
        timing = bench.time(f"egi {command} {trees}/V13L5s0_orig.trees")
        yield Check(f"{command}, V13 L5", timing, "original", stated(185), 150)
        timing = bench.time(f"egi {command} {trees}/V27L10s0_orig.trees")
        yield Check(f"{command}, V27 L10", timing, "budget", stated(budget), 1, 500)


def bmm_growth(bench: Bench) -> Iterator[Growth]:
    for size in 10_000, 100_000:
        write_messages(corpora.distinct(size), bench.folder / "m.txt")
        bench.run(f"egi parse-ccl m.txt -o {size}.trees")
    for search in "paper", "best":
        command = f"label-bmm --search {search}"
        small, large = (bench.time(f"egi {command} {size}.trees") for size in (10_000, 100_000))
        job = f"{command}, 100,000 distinct messages against 10,000"
        yield Growth(job, large, small, 20, 2000)


def size_many_lines(bench: Bench) -> Iterator[Check]:
    corpus = corpora.with_repeats(corpora.distinct(300_000, spread=2), 3_000_000)
    yield _pipe(bench, corpus, "3 million lines, 300,000 distinct", 300, 4000)


def size_longer_messages(bench: Bench) -> Iterator[Check]:
    corpus, _ = corpora.language(10_000, length=35, spread=5)
    yield _pipe(bench, corpus, "10,000 messages of about 35 symbols", 60)


def size_many_longer_messages(bench: Bench) -> Iterator[Check]:
    corpus = corpora.distinct(40_000, length=30)
    yield _pipe(bench, corpus, "40,000 distinct messages of 30 symbols", 60, 1000)


def size_longest_messages(bench: Bench) -> Iterator[Check]:
    corpus, _ = corpora.language(1000, length=5000)
    yield _pipe(bench, corpus, "1,000 messages of 5,000 symbols", 300, 4000)
    # CCL leaves such messages flat, so try the deepest trees too.
    timing = bench.time("egi parse-branching m.txt --shape left | egi label-bmm")
    yield Check("the same, as left-branching trees", timing, "budget", stated(300), 1, 4000)


def size_many_symbols(bench: Bench) -> Iterator[Check]:
    yield _pipe(bench, corpora.zipfian(20_000, 1000), "20,000 messages, 1,000 symbols", 60, 2000)


def _pipe(
    bench: Bench, corpus: Corpus, name: str, budget: float, megabytes: float = float("inf")
) -> Check:
    write_messages(corpus, bench.folder / "m.txt")
    return Check(f"the pipe, {name}", bench.time(PIPE), "budget", stated(budget), 1, megabytes)


TARGETS = [
    start_up,
    ccl,
    bmm,
    bmm_growth,
    size_many_lines,
    size_longer_messages,
    size_many_longer_messages,
    size_longest_messages,
    size_many_symbols,
]
SWEEPS = [
    Sweep(
        "parse-ccl",
        "egi parse-ccl m.txt",
        "egi.write_treebank(egi.parse_ccl(egi.read_messages('m.txt')), 'out')",
    ),
    *(
        Sweep(
            f"label-bmm --search {search}",
            f"egi label-bmm --search {search} m.trees",
            f"found = egi.label_bmm(egi.read_treebank('m.trees'), search='{search}')\n"
            "egi.write_grammar(found.grammar, 'out')",
        )
        for search in ("best", "paper")
    ),
]
