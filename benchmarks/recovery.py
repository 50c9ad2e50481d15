"""`python -m benchmarks.recovery`: how near `induce` comes to grammars that are known.

It prints Markdown tables of bits a message, grammar included, and fails if a target is missed.
"""

import argparse
import csv
import sys
from collections.abc import Iterator

import numpy as np

import egi_cli as egi
from benchmarks.grammars import known_language, random_grammar
from benchmarks.harness import Skipped, reference

_UNTUNED_SEEDS = range(1000, 1030)
_CLOSE = 1.01


def known(seed: int) -> bool:
    _row("Language", "True", "`induce`", "Bracket F1", heading=True)
    ratios, scores = [], []
    for stated in _reference_rows("known-grammars.tsv"):
        path = reference(f"corpora/known/{stated['language']}.trees")
        truth = egi.read_treebank(path, keep_punctuation=True)
        found = egi.induce(truth.corpus, seed=seed)
        bits = found.bits / len(truth)
        ratios.append(bits / float(stated["true"]))
        scores.append(egi.compare(truth, found.trees)["f1"])
        _row(stated["language"], stated["true"], f"{bits:.2f}", f"{scores[-1]:.2f}")
    close = sum(ratio <= _CLOSE for ratio in ratios)
    print(f"\n{close} of {len(ratios)} within 1%; mean F1 {np.mean(scores):.3f}\n")
    return close >= 17 and np.mean(scores) >= 0.85


def random(seed: int) -> bool:
    _row("Grammar", "Rules", "True", "`induce`", heading=True)
    close = 0
    for number in _UNTUNED_SEEDS:
        messages, truth = known_language(random_grammar(number), 2000, number)
        bits = egi.induce(messages, seed=seed).bits
        close += bits <= _CLOSE * truth.bits
        _row(number, len(truth), *(f"{b / len(messages):.2f}" for b in (truth.bits, bits)))
    print(f"\n{close} of {len(_UNTUNED_SEEDS)} within 1%\n")
    return close >= 27


def emergent(seed: int) -> bool:
    _row("Language", "The pipe", "Plain templates", "`induce`", "Templates", heading=True)
    ratios = []
    for stated in _reference_rows("emergent-totals.tsv"):
        corpus = egi.read_messages(reference(f"corpora/paper/{stated['corpus']}.txt"))
        found = egi.induce(corpus, seed=seed)
        bits, tops = found.bits / len(corpus), np.count_nonzero(found.grammar.lhs == 0)
        ratios.append(bits / float(stated["templates_trial"]))
        _row(stated["corpus"], stated["pipe"], stated["templates_trial"], f"{bits:.2f}", tops)
    print(f"\n{1 - np.mean(ratios):.1%} below plain templates; at least {1 - max(ratios):.1%}\n")
    return max(ratios) <= 1 and np.mean(ratios) <= 0.98


def _reference_rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(reference(f"reference/{name}").read_text().splitlines(), delimiter="\t")


def _row(*cells: object, heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        _row(*["---"] * len(cells))


def main() -> int:
    tables = {table.__name__: table for table in (known, random, emergent)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recovery", description=__doc__)
    parser.add_argument("--only", choices=tables, help="print this table alone")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the search")
    arguments = parser.parse_args()
    missed = False
    for name in [arguments.only] if arguments.only else tables:
        try:
            missed |= not tables[name](arguments.seed)
        except Skipped as reason:
            print(f"{name} skipped: {reason}", file=sys.stderr)
    return missed


if __name__ == "__main__":
    sys.exit(main())
