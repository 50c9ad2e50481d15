"""`convert`, `segment` and `interpret`, long messages, and input past the limits.

`python -m benchmarks.cases.inputs` prints the accuracy of `segment`.
"""

import sys
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from benchmarks import corpora
from benchmarks.harness import Bench, Check, Skipped, Sweep, stated
from egi_cli.core.corpus import Corpus
from egi_cli.formats.inventory import join_word, split_word
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages
from egi_cli.languages.structured import structured

SWEEPS = [
    Sweep(
        "convert",
        "egi convert table.csv --eos 19 --meanings-out converted.csv",
        api="egi.convert('table.csv', eos=19, meanings=True)",
        prepare="(echo message; cat m.txt) | paste -d, - meanings.csv > table.csv",
    ),
    Sweep(
        "convert --pattern",
        "egi convert sent.log --pattern 'sent: (.*) ok'",
        api="egi.convert('sent.log', pattern='sent: (.*) ok')",
        prepare="sed 's/.*/step 1 sent: & ok/' m.txt > sent.log",
    ),
    Sweep(
        "convert --group-by",
        "egi convert symbols.csv --column label --group-by song",
        api="egi.convert('symbols.csv', column='label', group_by='song')",
        prepare=(
            'awk \'BEGIN { print "label,song" } { for (i = 1; i <= NF; i++) print $i "," NR }\''
            " m.txt > symbols.csv"
        ),
    ),
    Sweep("segment", "egi segment m.txt", api="egi.segment(egi.read_messages('m.txt'))"),
    Sweep(
        "interpret",
        "egi interpret g.pcfg m.txt meanings.csv",
        api=(
            "egi.interpret(egi.read_grammar('g.pcfg'), egi.read_messages('m.txt'),"
            " egi.read_meanings('meanings.csv'))"
        ),
        size=4_000,
    ),
]

_LOAD = """
from egi_cli.formats.meanings import read_meanings
from egi_cli.formats.messages import read_messages
from egi_cli.measures.interpretation.topography import topographic_similarity
corpus, meanings = read_messages("pairs.txt"), read_meanings("pairs.csv")
"""


def _write_pairs(bench: Bench, size: int) -> None:
    corpus, meanings = corpora.language(size)
    write_messages(corpus, bench.folder / "pairs.txt")
    write_meanings(meanings, bench.folder / "pairs.csv")


def topographic_similarity(bench: Bench) -> Iterator[Check]:
    if find_spec("emlangkit") is None:
        raise Skipped("needs emlangkit")
    _write_pairs(bench, 2_000)
    peer = bench.time_python(
        "compute_topographic_similarity(corpus.tokens.reshape(len(corpus), -1), meanings.codes)",
        _LOAD + "from emlangkit.metrics import compute_topographic_similarity",
    )
    ours = bench.time_python("topographic_similarity(corpus, meanings)", _LOAD, threads=1)
    yield Check("topographic similarity, 2,000 messages", ours, "emlangkit", peer.seconds, ratio=10)
    _write_pairs(bench, 40_000)
    ours = bench.time_python("topographic_similarity(corpus, meanings)", _LOAD)
    yield Check("topographic similarity, 40,000 messages", ours, "budget", stated(30), 1, 1000)


_PAST_LIMITS = {
    "11 million messages": ("yes 3 7 11 2 2 5 3 7 11 2 | head -n 11000000", "10,000,000 messages"),
    "endless messages": ("yes 3 7 11", "10,000,000 messages"),
    "2 million distinct symbols": ("seq 2000000 | paste - - - -", "100,000 distinct symbols"),
    "a message of 20,001 symbols": ("yes 7 | head -n 20001 | tr '\\n' ' '", "limit of 20,000"),
    "a message of 50 million symbols": ("yes 7 | head -n 50000000 | tr '\\n' ' '", "of 20,000"),
}


def refusals(bench: Bench) -> Iterator[Check]:
    """Each must end with status 1 and name its limit, within 2 GB of address space and 20 s."""
    for job, (source, cause) in _PAST_LIMITS.items():
        capped = f"(ulimit -v 2000000; timeout 20 egi parse-ccl < <({source}) 2> refusal)"
        timing = bench.time(f"{capped}; test $? = 1 && grep '{cause}' refusal", threads=1)
        yield Check(f"refusing {job}", timing, "budget", stated(5), 1, 1000)


def long_messages(bench: Bench) -> Iterator[Check]:
    """The worst case for overgeneration: every span of every random message has every label."""
    labels = [f"N{number}" for number in range(10)]
    sides = [f"{left} {right}" for left in labels for right in labels] + [
        f"'{s}'" for s in range(4)
    ]
    rules = [f"{label} -> {side} [{1 / len(sides):.9f}]\n" for label in labels for side in sides]
    (bench.folder / "dense.pcfg").write_text("".join(rules))
    write_messages(np.random.default_rng(0).integers(4, size=(10, 128)), bench.folder / "long.txt")
    timing = bench.time("egi evaluate dense.pcfg --induction long.txt")
    yield Check("evaluate, 1,040 dense rules, length 128", timing, "budget", stated(10), 1, 1000)


def tensors(bench: Bench) -> Iterator[Check]:
    setup = (
        "import numpy as np; from egi_cli import Corpus\n"
        "messages = np.random.default_rng(0).integers(27, size=(1_000_000, 10))"
    )
    timing = bench.time_python("Corpus.from_messages(messages, eos=0)", setup, threads=1)
    yield Check(
        "a corpus from an array of 1,000,000 messages", timing, "budget", stated(2), 1, 1000
    )


TARGETS = [topographic_similarity, refusals, long_messages, tensors]


def spelt_language(vocabulary: int, length: int, letters: int, seed: int) -> Corpus:
    """Up to 2,000 messages of a structured language whose words are 2 to 4 random letters."""
    rng = np.random.default_rng(seed)
    corpus = structured(vocabulary, length, count=2_000, seed=seed).messages
    words: dict[str, None] = {}
    while len(words) < len(corpus.symbols):
        words[join_word(map(str, rng.integers(letters, size=rng.integers(2, 5))))] = None
    return Corpus.from_arrays(list(words), corpus.tokens, corpus.offsets)


def boundary_f1(found: Corpus, truth: Corpus) -> float:
    """Agreement on the cuts inside messages."""

    def cuts(corpus: Corpus) -> set[int]:
        lengths = np.array([len(split_word(word)) for word in corpus.symbols])
        return set(np.delete(np.cumsum(lengths[corpus.tokens]), corpus.offsets[1:] - 1).tolist())

    ours, theirs = cuts(found), cuts(truth)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _print_accuracy(method: str) -> None:
    from egi_cli.languages.segmentation import segment, unsegment

    print("| Language | 26 letters | 10 letters | 6 letters | 4 letters |\n" + "| --- " * 5 + "|")
    for shape in (6, 5), (13, 3), (13, 5), (13, 10), (27, 3), (27, 5), (27, 10):
        cells = []
        for letters in 26, 10, 6, 4:
            truths = [spelt_language(*shape, letters, seed) for seed in range(100, 110)]
            scores = [boundary_f1(segment(unsegment(t), method=method).corpus, t) for t in truths]
            cells.append(f"{np.mean(scores):.2f} ({min(scores):.2f})")
        print(f"| V{shape[0]} L{shape[1]} | {' | '.join(cells)} |")


if __name__ == "__main__":
    _print_accuracy(sys.argv[1] if sys.argv[1:] else "entropy")
