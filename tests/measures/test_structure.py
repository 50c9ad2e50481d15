"""Structure measures, on grammars with unary rules and with several preterminals for a symbol."""

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.measures.structure import depth_histogram, describe
from tests.chart.grammars import grammar_of

DIRECT = grammar_of("""
    TOP -> E C [1.0]
    E -> 'x' [0.3] | 'y' [0.3] | C C [0.2] | 'x' E C [0.2]
    C -> 'a' [0.5] | 'b' [0.5]""")
THROUGH_UNARY_RULES = grammar_of("""
    TOP -> S [1.0]
    S -> E C [1.0]
    E -> X [0.3] | Y [0.3] | Pair [0.2] | Nest [0.2]
    Pair -> C C [1.0]
    Nest -> X E C [1.0]
    C -> A [0.5] | B [0.5]
    A -> 'a' [1.0]
    B -> 'b' [1.0]
    X -> 'x' [1.0]
    Y -> 'y' [1.0]""")


def test_unary_rules_hide_no_class_or_recursion_and_add_no_depth():
    messages = Corpus.from_messages(["x a", "a b a", "x a b b a", "x y a b"])
    for grammar in DIRECT, THROUGH_UNARY_RULES:
        row = describe(grammar)
        assert row["word_classes"] == [["a", "b"], ["x", "y"]]
        assert row["recursive_rules"] == 1
        assert depth_histogram(ChartParser(grammar), messages) == {"1": 1, "2": 2, "3": 1}


def test_a_class_of_preterminals_makes_groups():
    row = describe(THROUGH_UNARY_RULES)
    assert (row["preterminals"], row["preterminal_groups"], row["group_generators"]) == (4, 1, 1)


def test_a_symbol_may_have_several_preterminals():
    row = describe(
        grammar_of("""
        TOP -> P Q R [1.0]
        P -> 'a' [0.9] | 'b' [0.1]
        Q -> 'a' [0.1] | 'b' [0.9]
        R -> 'b' [0.5] | 'c' [0.5]""")
    )
    assert row["word_classes"] == [["a", "b"], ["b", "c"]]
    assert (row["preterminals"], row["terminals_per_preterminal"]) == (3, 2)
    assert row["preterminals_per_terminal"] == 2
