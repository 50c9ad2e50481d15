"""`induce`, and its EM against torch-struct."""

import importlib.util
from collections.abc import Iterator

import numpy as np

from benchmarks import corpora
from benchmarks.grammars import known_language, random_grammar
from benchmarks.harness import ROOT, Bench, Check, Growth, Skipped, Sweep, Timing, reference, stated
from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import write_messages

_SEED = 2000  # of grammars that nothing was tuned on

SWEEPS = [
    Sweep("induce", "egi induce m.txt", api="egi.induce(egi.read_messages('m.txt'))", size=1000)
]

_MESSAGES = """
import numpy as np
rng = np.random.default_rng(0)
messages = rng.integers(20, size=(512, 9), dtype=np.int32)
"""
_LOW_RANK = """
from egi_cli.induction.induce.low_rank import LowRankGrammar
model = LowRankGrammar(np.full(20, 0.05), 32, 64, rng)
"""
_LOW_RANK_PASS = "for part in np.split(messages, 16): model.step(part.ravel(), np.full(32, 9), 0.7)"
# 16 phrasal labels and 16 preterminals: the cheapest way for it to have 32 labels.
_DENSE = """
import torch, torch_struct
words, rules, root = (torch.randn(size).log_softmax(-1) for size in [(20, 16), (16, 1024), (16,)])
def marginals(size):
    for part in torch.tensor(messages).long().split(size):
        scores = words[part], rules.view(16, 32, 32).repeat(size, 1, 1, 1), root.repeat(size, 1)
        torch_struct.CKY(torch_struct.LogSemiring).marginals(scores)
"""


def _induce(bench: Bench, corpus: Corpus) -> Timing:
    write_messages(corpus, bench.folder / "m.txt")
    return bench.run("egi induce m.txt -o g.pcfg")


def induce_first_run(bench: Bench) -> Iterator[Check]:
    command = f"NUMBA_CACHE_DIR=cold egi induce {ROOT}/data/arithmetic.txt"
    cold, warm = bench.run(command), bench.run(command)
    timing = cold._replace(seconds=cold.seconds - warm.seconds)
    yield Check("the first induce, its compiling alone", timing, "budget", stated(30))


def induce_usual_size(bench: Bench) -> Iterator[Check]:
    seeds = range(_SEED, _SEED + 4)
    languages = (known_language(random_grammar(s, lengths=(8, 11)), 2000, s) for s in seeds)
    timing = max(_induce(bench, language.messages) for language in languages)
    job = "induce, 2,000 messages of about 9 symbols, slowest of 4"
    yield Check(job, timing, "budget", stated(10))


def induce_largest_language(bench: Bench) -> Iterator[Check]:
    timing = bench.run(f"egi induce {reference('corpora/paper/V27L10s0_orig.txt')}")
    yield Check("induce, V27 L10, 9,538 messages", timing, "budget", stated(45), 1, 1500)


def induce_growth(bench: Bench) -> Iterator[Growth]:
    nested = known_language(random_grammar(_SEED), 300_000, _SEED).messages.distinct()
    for kind, corpus in ("nested", nested), ("emergent-like", corpora.distinct(100_000)):
        small, large = (_induce(bench, corpus.take(np.arange(n))) for n in (10_000, 100_000))
        yield Growth(f"induce, 100,000 distinct {kind} messages against 10,000", large, small, 3)


def induce_long_messages_and_many_symbols(bench: Bench) -> Iterator[Check]:
    timing = _induce(bench, corpora.language(2000, length=100, seed=_SEED)[0])
    yield Check("induce, 2,000 messages of 100 symbols", timing, "budget", stated(120))
    timing = _induce(bench, corpora.zipfian(10_000, 1000))
    yield Check("induce, 10,000 messages over 1,000 symbols", timing, "budget", stated(120))


def em_against_torch_struct(bench: Bench) -> Iterator[Check]:
    """Our pass also updates the weights. The peer gets its best batch size."""
    if importlib.util.find_spec("torch_struct") is None:
        raise Skipped("needs torch-struct")
    timing = bench.time_python(_LOW_RANK_PASS, _MESSAGES + _LOW_RANK, threads=1)
    peer = min(bench.time_python(f"marginals({n})", _MESSAGES + _DENSE, 1) for n in (8, 32, 128))
    job = "one pass of low-rank EM, 32 labels, 512 messages, 1 thread"
    yield Check(job, timing, "torch-struct, dense", peer.seconds, 20)


TARGETS = [
    induce_first_run,
    induce_usual_size,
    induce_largest_language,
    induce_growth,
    induce_long_messages_and_many_symbols,
    em_against_torch_struct,
]
