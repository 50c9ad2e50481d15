"""How well DIORA finds the known brackets of the structured languages: the table in its docs.

Run it as `python -m benchmarks.diora_brackets`.
"""

from statistics import mean, stdev

import numpy as np

from egi_cli.core.treebank import Treebank
from egi_cli.languages.structured import structured
from egi_cli.measures.brackets import compare
from egi_cli.parsers.branching import parse_branching
from egi_cli.parsers.diora.parser import parse_diora
from egi_cli.parsers.diora.settings import DioraSettings

SEEDS = range(10)
MESSAGES = 2_000


def _f1(gold: Treebank, candidates: list[Treebank]) -> str:
    scores = [compare(gold, candidate)["f1"] or 0.0 for candidate in candidates]
    return f"{mean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if len(scores) > 1 else "")


def main() -> None:
    print("| Language (messages) | DIORA | Untrained | Random splits | Right-branching | Ceiling |")
    print("| --- | --- | --- | --- | --- | --- |")
    for vocabulary, length in (13, 5), (27, 5), (27, 10):
        language = structured(vocabulary, length)
        gold = language.trees.take(
            np.random.default_rng(0).permutation(len(language.trees))[:MESSAGES]
        )
        corpus = gold.corpus
        parses = [
            [
                parse_diora(corpus, embed_from=language.messages, settings=settings, seed=seed)
                for seed in SEEDS
            ]
            for settings in (DioraSettings(), DioraSettings(epochs=0))
        ]
        parses += [
            [parse_branching(corpus, "random", seed) for seed in SEEDS],
            [parse_branching(corpus, "right")],
        ]
        # The best binary trees hold every true bracket, and must add more.
        counts = compare(gold, parses[0][0])
        true, binary = counts["reference_brackets"], counts["candidate_brackets"]
        cells = [
            *(_f1(gold, candidates) for candidates in parses),
            f"{2 * true / (true + binary):.2f}",
        ]
        print(f"| V{vocabulary} L{length} ({len(corpus):,}) | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
