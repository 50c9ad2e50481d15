import csv
import json
import math
from collections import Counter
from itertools import combinations

import nltk
import numpy as np
import pytest
from scipy.stats import spearmanr

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import parse_grammar, write_grammar
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages
from egi_cli.languages.sampling import sample
from egi_cli.measures.interpretation import (
    disentanglement,
    distances,
    findings,
    interpret,
    topography,
)
from egi_cli.measures.interpretation.parts import grammar_parts

GRAMMAR = parse_grammar(
    Text(
        "grammar",
        [
            "TOP -> Thing Place [0.5] | Place 'of' Thing [0.5]",
            "Thing -> Colour Filler [1.0]",
            "Place -> Half Half [0.8] | Filler [0.2]",
            "Colour -> 'r' [0.4] | 'g' [0.3] | 'b' [0.3]",
            "Filler -> 'x' [0.5] | 'y' [0.5]",
            "Half -> '0' [0.5] | '1' [0.5]",
        ],
    )
)


def planted(size=600, seed=0):
    """Colour is a word, order is a rule, parity takes a whole phrase, and noise is nowhere."""
    corpus, rng = sample(GRAMMAR, size, seed=seed), np.random.default_rng(seed + 1000)
    columns = {
        "colour": [next(s for s in message if s in "rgb").upper() for message in corpus],
        "order": ["of" in message for message in corpus],
        "parity": [message.count("1") % 2 for message in corpus],
        "noise": rng.integers(4, size=size),
        "constant": [0] * size,
    }
    return corpus, Meanings.from_columns(columns)


def test_a_planted_mapping_is_found():
    result = interpret(GRAMMAR, *planted())
    best = {finding.attribute: finding for finding in result.strongest(1)}
    assert {name: (f.kind, f.part.split(" -> ")[0]) for name, f in best.items()} == {
        "colour": ("class", "Colour"),
        "order": ("rule", "TOP"),
        "parity": ("label", "Place"),
    }
    assert all(0.97 < f.share < 1 and f.bits < f.raw_bits and f.p < 0.005 for f in best.values())
    examples = {(e.string, e.value, e.precision) for e in best["colour"].examples}
    assert examples == {("r", "R", 1), ("g", "G", 1), ("b", "B", 1)}


@pytest.mark.parametrize(("size", "seed"), [(30, 0), (100, 1), (600, 2), (600, 3), (3000, 4)])
def test_shuffled_meanings_give_no_findings(size, seed):
    corpus, meanings = planted(size, seed)
    shuffled = meanings.take(np.random.default_rng(seed + 2000).permutation(size))
    assert interpret(GRAMMAR, corpus, shuffled).findings == []


def test_a_large_corpus_is_sampled(monkeypatch):
    monkeypatch.setattr(findings, "_MAX_NODES", 1)
    monkeypatch.setattr(topography, "_affordable", lambda corpus, steps: 150)
    result = interpret(GRAMMAR, *planted(3000))
    first = result.findings[0]
    assert (result.parsed, first.part, first.uses) == (3000, "Colour", 1000)
    assert result.topsim_messages == 150


def test_unparsed_messages_are_left_out_in_step():
    corpus, meanings = planted()
    corpus = Corpus.from_messages(m if i % 3 else ["?"] for i, m in enumerate(corpus))
    result = interpret(GRAMMAR, corpus, meanings)
    assert (result.parsed, result.findings[0].part) == (400, "Colour")
    with pytest.raises(EgiError, match="parses none"):
        interpret(GRAMMAR, corpus.take([0]), meanings.take([0]))


def entropy(values):
    return -sum(n / len(values) * math.log2(n / len(values)) for n in Counter(values).values())


def test_the_variables_match_nltks_view_of_the_trees():
    corpus, meanings = planted(80)
    trees, rules = ChartParser(GRAMMAR).best_derivations(corpus)
    productions = GRAMMAR.to_nltk().productions()
    used = [nltk.Production(productions[r].lhs(), productions[r].rhs()) for r in rules]
    assert used == [rule for tree in trees.to_nltk() for rule in tree.productions()]

    parts, values = grammar_parts(GRAMMAR, trees, rules), meanings.codes[:, 2]
    for kind, name, found in zip(
        parts.kinds, parts.names, parts.observations.information(values), strict=True
    ):
        label, _, place = name.partition(" #")
        index, seen = int(place or 1) - 1, []
        for tree in trees.to_nltk():
            spans = [" ".join(t.leaves()) for t in tree.subtrees() if t.label() == label]
            rules = list(map(str, tree.productions()))
            seen.append(name in rules if kind == "rule" else tuple(spans[index : index + 1]))
        joint = entropy(list(zip(seen, values, strict=True)))
        assert found == pytest.approx(entropy(seen) + entropy(values) - joint, abs=1e-9)


@pytest.mark.parametrize("longest", [4, 33, 70])
def test_topographic_similarity_of_uneven_lengths_with_repeats(monkeypatch, longest):
    monkeypatch.setattr(distances, "_BLOCK_MESSAGES", 2)
    rng = np.random.default_rng(longest)
    lengths = [longest, longest - 1, *rng.integers(1, longest, 12)]
    rows = rng.permutation(np.arange(18) % 14)
    corpus = Corpus.from_messages(rng.integers(3, size=n) for n in lengths).take(rows)
    codes = rng.integers(2, size=(14, 3))[rows]
    pairs = list(combinations(range(len(corpus)), 2))
    edits = [
        nltk.edit_distance(corpus[i], corpus[j]) / (len(corpus[i]) + len(corpus[j]))
        for i, j in pairs
    ]
    expected = spearmanr(edits, [(codes[i] != codes[j]).sum() for i, j in pairs]).statistic
    meanings = Meanings.from_columns(dict(zip("abc", codes.T, strict=True)))
    assert topography.topographic_similarity(corpus, meanings) == pytest.approx(expected)


def test_the_measures_agree_with_emlangkit():
    metrics = pytest.importorskip("emlangkit.metrics")
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(150, 3))
    messages = np.where(rng.random((150, 5)) < 0.3, 7, codes[:, [0, 0, 1, 2, 2]] + [0, 1, 2, 3, 0])
    messages[:, 1] = 9
    values = (
        Corpus.from_messages(messages),
        Meanings.from_columns(dict(zip("abc", codes.T, strict=True))),
    )
    assert [
        topography.topographic_similarity(*values),
        disentanglement.positional_disentanglement(*values),
        disentanglement.bag_of_symbols_disentanglement(*values),
    ] == pytest.approx(
        [
            metrics.compute_topographic_similarity(messages, codes)[0],
            metrics.compute_posdis(messages, codes),
            metrics.compute_bosdis(messages, codes),
        ]
    )


@pytest.mark.parametrize("size", [1, 20])
def test_a_collapsed_language_has_no_figures(size):
    meanings = Meanings.from_columns({"a": range(size), "b": range(size)})
    result = interpret(GRAMMAR, Corpus.from_messages(["r x y"] * size), meanings)
    assert (result.topsim, result.posdis, result.bosdis, result.findings) == (None, None, None, [])


def test_the_command(sh, refusal, tmp_path):
    corpus, meanings = planted()
    write_grammar(GRAMMAR, tmp_path / "g")
    write_messages(corpus, tmp_path / "m")
    write_meanings(meanings, tmp_path / "c")
    table = sh("OMP_NUM_THREADS=1 egi interpret g m c").stdout
    assert "r → R (100%)" in table
    assert table.endswith("noise, constant\n")
    assert sh("OMP_NUM_THREADS=3 egi interpret - m c < g").stdout == table
    result = json.loads(sh("egi interpret g m c --format json --top 1").stdout)
    rows = list(csv.DictReader(sh("egi interpret g m c --format csv --top 1").stdout.splitlines()))
    assert [row["part"] for row in rows] == [finding["part"] for finding in result["findings"]]
    assert "600 messages in m but 9 meanings" in refusal("egi interpret g m <(head c)")


def test_a_real_run_gives_the_disentanglement_that_it_reported(sh, shared):
    done = sh(
        f"egi convert {shared}/corpora/field/objects_game.csv --eos 0 --meanings-out c -o m"
        " && egi parse-ccl m | egi label-bmm | egi interpret - m c --format json"
    )
    result = json.loads(done.stdout)
    assert (round(result["posdis"], 4), round(result["bosdis"], 4)) == (0.1634, 0.0932)
    assert {"meaning_1", "meaning_2"} <= {finding["attribute"] for finding in result["findings"]}
