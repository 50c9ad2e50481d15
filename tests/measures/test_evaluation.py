import math
from collections import Counter

import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import read_messages
from egi_cli.induction.bmm import label_bmm
from egi_cli.languages.structured import structured
from egi_cli.measures import fit
from egi_cli.measures.evaluation import evaluate
from egi_cli.measures.overgeneration import draw_outside
from egi_cli.parsers.ccl import parse_ccl
from tests.chart.grammars import all_messages, grammar_of

GRAMMAR = grammar_of("""
    TOP -> N Q [0.5] | P P Q [0.25] | Q [0.25]
    N -> P P [0.5] | N 'c' [0.5]
    P -> 'a' [0.5] | 'b' [0.5]
    Q -> 'c' [1.0]""")
INDUCTION = Corpus.from_messages(["a b c", "a b c", "c", "b b c c"])
HELD_OUT = Corpus.from_messages(["a a c", "c", "a a c c c", "z", "a"])


def test_every_measure_of_a_case_worked_by_hand():
    row = evaluate(GRAMMAR, INDUCTION, held_out=HELD_OUT, name="run")
    size = math.log2(5) * (15 + 4 + 2) + 4 * math.log2(3)  # the 'c' of N counts as a preterminal
    expected = {
        "gdl": size,
        "total_dl": size + 4 + 4 + 2 + 5,
        "enumeration_gdl": 2 * (11 + 3 + 2) + 3 * math.log2(3),
        "induction_messages": 4,
        "induction_coverage": 1,
        "induction_ddl": 15 / 4,
        "induction_bits": 13 / 4,  # three symbols have two parses
        "induction_ddl_to_gdl": 15 / size,
        "held_out_messages": 5,
        "held_out_coverage": 3 / 5,
        "held_out_ddl": 12 / 3,
        "held_out_bits": 11 / 3,
        "held_out_ddl_to_gdl": 12 / size,
        "overgeneration_samples": 10_000,
        "rules": 8,
        "nonterminals": 3,
        "preterminals": 2,
        "terminals": 3,
        "recursive_rules": 1,
        "terminals_per_preterminal": 1.5,
        "preterminals_per_terminal": 1,
        "preterminal_groups": 2,
        "group_generators": 2,
        "groups_per_generator": 1,
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert (row["name"], row["word_classes"]) == ("run", [["a", "b"]])
    assert row["depths"] == {"1": 1, "2": 1, "4": 1}
    # By length 1, 3 and 4: the share of the induction set, times those parsed or all those outside.
    parsed, outside = 2 * 2 / 27 + 3 / 81, 1 / 3 + 2 * 25 / 27 + 80 / 81
    assert row["overgeneration_low"] < parsed / outside < row["overgeneration_high"]


def test_what_does_not_exist_is_none_and_the_keys_stay_the_same():
    row = evaluate(GRAMMAR, Corpus.from_messages(["z z"]), samples=0)
    assert list(row) == list(evaluate(GRAMMAR, INDUCTION, held_out=HELD_OUT))
    assert row["induction_coverage"] == 0
    absent = ["total_dl", "induction_ddl", "held_out_coverage", "overgeneration", "depths", "name"]
    assert [row[key] for key in absent] == [None] * 6


def test_a_label_with_both_symbols_and_phrases_is_a_preterminal():
    grammar = grammar_of("TOP -> N N [1.0]\nN -> 'a' [0.4] | 'b' [0.4] | N N [0.2]")
    row = evaluate(grammar, INDUCTION, held_out=Corpus.from_messages(["a b", "a b a"]))
    assert (row["word_classes"], row["preterminals_per_terminal"]) == ([["a", "b"]], 1)
    assert row["depths"] == {"1": 1, "2": 1}


def test_the_backed_off_model_is_a_distribution():
    messages = all_messages("abcz", 7)  # z stands for every unknown symbol
    unigram = 2 ** -fit.unigram_bits(INDUCTION, messages)
    stop = 1 / (INDUCTION.lengths.mean() + 1)
    assert unigram.sum() == pytest.approx(1 - (1 - stop) ** 7 / 5)
    unparsed = Corpus.from_messages(["z"])
    # Only `c` and `b b c c` use a rule that no other message does: the weight is (2 + 1) / (4 + 2).
    expected = 1 + fit.unigram_bits(INDUCTION, unparsed)[0]
    row = evaluate(GRAMMAR, INDUCTION, held_out=unparsed)
    assert row["held_out_backed_off_bits"] == pytest.approx(expected)


@pytest.mark.parametrize("left_out", [1, 3, 20])
def test_random_messages_are_uniform_over_what_is_outside(left_out):
    everything = all_messages("abc", 3).take(np.arange(12, 39))
    known = [everything.take(np.arange(left_out, 27)), Corpus.from_messages(["a a z", "a"])]
    drawn = Counter(draw_outside("abc", np.array([3]), known, 20_000, np.random.default_rng(0)))
    assert set(drawn) == set(list(everything)[:left_out])
    assert list(drawn.values()) == pytest.approx([20_000 / left_out] * left_out, rel=0.12)


def test_overgeneration_is_none_when_nothing_is_outside():
    row = evaluate(GRAMMAR, INDUCTION, language=all_messages("abc", 4))
    assert (row["overgeneration"], row["overgeneration_samples"]) == (None, 0)


@pytest.mark.parametrize(("symbols", "length"), [(6, 3), (6, 5), (13, 3), (13, 5)])
def test_a_true_grammar_does_not_overgenerate(symbols, length):
    language = structured(symbols, length)
    row = evaluate(language.grammar, language.messages.take([0, 1]), language=language.messages)
    assert (row["overgeneration"], row["overgeneration_low"]) == (0, 0)
    assert evaluate(language.grammar, language.messages.take([0, 1]))["overgeneration"] > 0


@pytest.mark.parametrize(
    ("symbols", "coverage", "overgeneration", "paper_gdl", "paper_ddls"),
    [
        (6, 1.00, (0.65, 1), None, (32.7, 32.9)),
        (13, 0.98, (0, 0.06), 93_000, (34.6, 35.3)),
        (27, 0.96, (0, 0.06), 140_000, (34.5, 35.6)),
    ],
)
def test_agreement_with_the_paper(shared, symbols, coverage, overgeneration, paper_gdl, paper_ddls):
    rows = []
    for seed in range(3):
        induction, held_out, language = (
            read_messages(shared / f"corpora/paper/V{symbols}L10s{seed}_{part}.txt").distinct()
            for part in ("orig", "eval", "full")
        )
        grammar = label_bmm(parse_ccl(induction), search="paper").grammar
        rows.append(evaluate(grammar, induction, held_out=held_out, language=language))
    keys = "held_out_coverage", "overgeneration", "gdl", "induction_ddl", "held_out_ddl"
    mean = {key: np.mean([row[key] for row in rows]) for key in keys}
    assert mean["held_out_coverage"] == pytest.approx(coverage, abs=0.03)
    assert overgeneration[0] <= mean["overgeneration"] <= overgeneration[1]
    assert paper_gdl is None or mean["gdl"] == pytest.approx(paper_gdl, rel=0.3)
    ddls = np.array([mean["induction_ddl"], mean["held_out_ddl"]]) / math.log(2)
    assert ddls == pytest.approx(paper_ddls, rel=0.08)


def test_held_out_messages_that_the_induction_set_has_too_are_counted(caplog):
    grammar = grammar_of("TOP -> TOP TOP [0.2] | 'a' [0.4] | 'b' [0.4]")
    assert evaluate(grammar, ["a b"], held_out=["b a"], samples=0)["held_out_seen"] == 0
    assert not caplog.text
    assert evaluate(grammar, ["a b"], held_out=["a b", "b", "a b"], samples=0)["held_out_seen"] == 2
    assert "2 of the 3 held-out messages" in caplog.text


def test_long_random_messages_are_fewer_unless_their_number_is_given(monkeypatch):
    monkeypatch.setattr("egi_cli.measures.evaluation._MAX_WORK", 1e7)
    grammar = grammar_of("TOP -> TOP TOP [0.2] | 'a' [0.4] | 'b' [0.4]")
    short, long = evaluate(grammar, ["a b " * 2]), evaluate(grammar, ["a b " * 30])
    assert (short["overgeneration_samples"], long["overgeneration_samples"]) == (10_000, 27)
    assert long["overgeneration_low"] < short["overgeneration_low"]
    assert evaluate(grammar, ["a b " * 30], samples=50)["overgeneration_samples"] == 50
