"""Readers for other people's messages and meanings, which the project does not ship."""

import csv
import gzip
import json
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from egi_cli.core.coercion import as_corpus, as_meanings
from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import Lexicon
from egi_cli.core.meanings import Meanings


class Instance(NamedTuple):
    """A generated language of CSAR's benchmark (Boldt and Mortensen 2025)."""

    name: str
    corpus: Corpus
    meanings: Meanings
    truth: set[tuple[tuple[str, ...], frozenset[str]]]

    def f1(self, lexicon: Lexicon) -> float:
        """Exact F1 over pairs of a form and its values."""
        found = {(entry.form, frozenset(entry.meaning.values())) for entry in lexicon.entries}
        return 2 * len(found & self.truth) / (len(found) + len(self.truth))


def csar(path: Path, chosen: slice = slice(None)) -> list[Instance]:
    with gzip.open(path) as lines:
        return [_instance(**json.loads(line)) for line in list(lines)[chosen]]


def _instance(name: str, observations: list, morphemes: list) -> Instance:
    # `2_3` is value 3 of attribute 2. In a bag of meanings, each value is an attribute.
    rows = [{v if "bom" in name else v.split("_")[0]: v for v in row} for _, row in observations]
    columns = {key: [row.get(key) for row in rows] for key in sorted(set().union(*rows))}
    truth = {(tuple(map(str, form)), frozenset(values)) for form, values in morphemes}
    return Instance(name, as_corpus([m for m, _ in observations]), as_meanings(columns), truth)


def raviv(path: Path) -> dict[str, tuple[Corpus, Meanings]]:
    """The languages that people made in Raviv and colleagues' experiments, letter by letter."""
    with path.open(newline="") as file:
        table = sorted(csv.DictReader(file), key=lambda row: row["InputCondition"])
    languages = {}
    for name, group in groupby(table, key=lambda row: row["InputCondition"]):
        rows = list(group)
        meanings = as_meanings({key: [row[key] for row in rows] for key in ("Shape", "Angle")})
        languages[name] = as_corpus([list(row["Word"]) for row in rows]), meanings
    return languages
