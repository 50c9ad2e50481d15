"""`evaluate`, `parse-pcfg`, `sample` and `refine`, and the chart against NLTK and torch-struct."""

import importlib.util
import json
from collections.abc import Iterator

import numpy as np

from benchmarks import corpora
from benchmarks.harness import Bench, Check, Skipped, Sweep, Timing, reference, stated
from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import read_messages, write_messages

_READ = "egi.read_grammar('g.pcfg'), egi.read_messages('m.txt')"

SWEEPS = [
    Sweep("evaluate", "egi evaluate g.pcfg --induction m.txt", api=f"egi.evaluate({_READ})"),
    Sweep(
        "parse-pcfg",
        "egi parse-pcfg g.pcfg m.txt",
        api=f"g, m = {_READ}; egi.ChartParser(g).best_parses(m)",
    ),
    Sweep(
        "sample",
        "egi sample g.pcfg -n {size}",
        api="egi.sample(egi.read_grammar('g.pcfg'), {size})",
    ),
    Sweep("refine", "egi refine g.pcfg m.txt", api=f"egi.refine({_READ})", size=200),
]

_NLTK_MESSAGES = 3
_NLTK = """
import nltk
from egi_cli.formats.grammar import read_grammar
parser = nltk.ViterbiParser(read_grammar({grammar!r}).to_nltk(), max_time=None)
messages = [line.split() for line in open({messages!r})][:{count}]
"""

# 4 labels, each with a rule for every pair of the 12 labels and preterminals, and 8 preterminals
# with a rule for each of 10 symbols: 656 rules.
_DENSE = """
import numpy as np
rng = np.random.default_rng(0)
binary = rng.dirichlet(np.ones(144), 4).reshape(4, 12, 12)
lexical = rng.dirichlet(np.ones(10), 8)
messages = rng.integers(10, size=({count}, {length}))
"""
_DENSE_EGI = """
from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import parse_grammar
rules = [f"L{a} -> L{b} L{c} [{p}]" for (a, b, c), p in np.ndenumerate(binary)]
rules += [f"L{4 + a} -> '{s}' [{p}]" for (a, s), p in np.ndenumerate(lexical)]
grammar, corpus = parse_grammar(Text("dense", rules)), Corpus.from_messages(messages)
"""
_DENSE_TORCH = """
import torch, torch_struct
torch.set_grad_enabled(False)
words, rules = torch.tensor(lexical).float().log().T, torch.tensor(binary).float().log()
root = torch.tensor([0, -1e9, -1e9, -1e9])
def score(semiring, size):
    cky, totals = torch_struct.CKY(semiring), []
    for part in torch.tensor(messages).split(size):
        scores = words[part], rules.repeat(len(part), 1, 1, 1), root.repeat(len(part), 1)
        totals.append(cky.sum(scores))
    return -torch.cat(totals).numpy() / np.log(2)
"""


def evaluate_against_nltk(bench: Bench) -> Iterator[Check]:
    grammar = reference("reference/grammars/V27L10s0.pcfg")
    seen, unseen = (reference(f"corpora/paper/V27L10s0_{part}.txt") for part in ("orig", "eval"))
    timing = bench.time(f"egi evaluate {grammar} --induction {seen} --held-out {unseen}")
    job = "evaluate, 5,207 rules, 20,598 messages"
    yield Check(job, timing, "budget", stated(1.5))
    setup = _NLTK.format(grammar=str(grammar), messages=str(seen), count=_NLTK_MESSAGES)
    nltk = bench.time_python("[list(parser.parse(m)) for m in messages]", setup)
    yield Check(job, timing, "NLTK, extrapolated", nltk.seconds / _NLTK_MESSAGES * 20_598, 3000)


def dense_against_torch_struct(bench: Bench) -> Iterator[Check]:
    """Both sides save their scores, which must agree. The peer gets its best batch size."""
    if importlib.util.find_spec("torch_struct") is None:
        raise Skipped("needs torch-struct")
    for length, count in (10, 2048), (30, 256):
        setup = _DENSE.format(count=count, length=length)
        for kind, semiring in ("inside", "LogSemiring"), ("best", "MaxSemiring"):
            ours = f"np.save('ours', ChartParser(grammar).{kind}_bits(corpus))"
            theirs = f"np.save('theirs', score(torch_struct.{semiring}, {{}}))"
            for threads in 1, 2:
                timing = bench.time_python(ours, setup + _DENSE_EGI, threads)
                peer = min(
                    bench.time_python(theirs.format(size), setup + _DENSE_TORCH, threads)
                    for size in (count // 16, count // 2)
                )
                scores = [np.load(bench.folder / f"{side}.npy") for side in ("ours", "theirs")]
                np.testing.assert_allclose(*scores, rtol=1e-4)
                job = f"{kind} scores, 656 dense rules, length {length}, {threads} thread(s)"
                yield Check(job, timing, "torch-struct", peer.seconds, 2)


def chart_memory(bench: Bench) -> Iterator[Check]:
    def check(job: str, timing: Timing) -> Check:
        return Check(job, timing, "budget", stated(60), max_megabytes=1000)

    noise = np.random.default_rng(0).integers(27, size=(10_000, 10))
    write_messages(Corpus.from_messages(noise), bench.folder / "noise.txt")
    bench.run("egi parse-ccl noise.txt | egi label-bmm --search paper -o noise.pcfg")
    rules = len((bench.folder / "noise.pcfg").read_text().splitlines())
    timing = bench.time("egi evaluate noise.pcfg --induction noise.txt --held-out noise.txt")
    yield check(f"evaluate, {round(rules, -3):,} rules", timing)

    write_messages(corpora.distinct(1_000_000, length=11), bench.folder / "million.txt")
    bench.run("head -10000 million.txt | egi parse-ccl | egi label-bmm -o million.pcfg")
    for command in "evaluate million.pcfg --induction", "parse-pcfg million.pcfg":
        timing = bench.run(f"egi {command} million.txt -o /dev/null")
        yield check(f"{command.split()[0]}, a million distinct messages", timing)


def evaluate_long_messages(bench: Bench) -> Iterator[Check]:
    write_messages(corpora.language(11_000, length=35, spread=7)[0], bench.folder / "long.txt")
    bench.run("head -10000 long.txt > seen.txt; tail -1000 long.txt > unseen.txt")
    for search in "best", "paper":
        bench.run(f"egi parse-ccl seen.txt | egi label-bmm --search {search} -o long.pcfg")
        timing = bench.time("egi evaluate long.pcfg --induction seen.txt --held-out unseen.txt")
        job = f"evaluate, 10,000 messages of about 35 symbols, --search {search}"
        yield Check(job, timing, "budget", stated(60))


def refine_largest_language(bench: Bench) -> Iterator[Check]:
    seen, unseen = (reference(f"corpora/paper/V27L10s0_{part}.txt") for part in ("orig", "eval"))
    bench.run(f"egi parse-ccl {seen} | egi label-bmm -o given.pcfg")
    timing = bench.run(f"egi refine given.pcfg {seen} -o refined.pcfg")
    bench.run(f"egi evaluate refined.pcfg --induction {seen} --held-out {unseen} --format json")
    row = json.loads((bench.folder / "stdout").read_text())
    job = f"refine, {len(read_messages(seen)):,} messages, to {row['held_out_bits']:.1f} bits"
    yield Check(job, timing, "budget", stated(60))


TARGETS = [
    evaluate_against_nltk,
    dense_against_torch_struct,
    chart_memory,
    evaluate_long_messages,
    refine_largest_language,
]
