"""The columns that say what a row of results is about. Every other number is a measure."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Result = Mapping[str, Any]

NAME, RUN, SEED, SPLIT, EPOCH, STEP = "name", "run", "seed", "split", "epoch", "step"
INPUT, GROUP, BASELINE, REPLICATE, CHEAPEST = "input", "group", "baseline", "replicate", "cheapest"
SIGNATURE = "signature"
GPU = "gpu"  # EGG can save each device's share of an epoch apart
PARSER, TYPE = "parser", "type"  # as the paper's toolkit writes them

TIMES = (EPOCH, STEP, "iteration", "checkpoint")
"""Rows that differ in these are one run at several moments."""
STRATA = (SPLIT, GPU, PARSER)
"""Rows that differ in these are one run measured in several ways, and are never pooled."""
LABELS = (NAME, RUN, SEED, *TIMES, *STRATA, INPUT, GROUP, BASELINE, REPLICATE, CHEAPEST, TYPE)


def match_case(results: Iterable[Result], wanted: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The rows with one spelling for keys that differ only in case: ours, `wanted` or the first.

    Where even `name` has capitals, the whole header is taken to have been capitalised.

    >>> match_case([{"Name": "a", "GDL": 1}, {"name": "b", "gdl": 2, "BLEU": 3}])
    [{'name': 'a', 'gdl': 1}, {'name': 'b', 'gdl': 2, 'BLEU': 3}]
    """
    spellings = {key.casefold(): key for key in (*wanted, *LABELS)}
    headers: dict[tuple[str, ...], list[str]] = {}

    def respell(header: tuple[str, ...]) -> list[str]:
        folded = [str(key).casefold() for key in header]
        uses, capitalised = Counter(folded), NAME in folded and NAME not in header
        return [
            key if uses[fold] > 1 else spellings.setdefault(fold, fold if capitalised else str(key))
            for key, fold in zip(header, folded, strict=True)
        ]

    rows = []
    for row in results:
        if (header := tuple(row)) not in headers:
            headers[header] = respell(header)
        rows.append(dict(zip(headers[header], row.values(), strict=True)))
    return rows
