import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats.treebank import format_trees
from egi_cli.parsers.branching import parse_branching

CORPUS = Corpus.from_messages([range(length) for length in (5, 1, 2, 3, 12, 7, 1)])
CUTS = {"left": lambda n: n - 1, "right": lambda n: 1, "balanced": lambda n: (n + 1) // 2}


def lines(treebank):
    return "".join(format_trees(treebank)).splitlines()


def bracket(symbols, cut):
    if len(symbols) == 1:
        return symbols[0]
    at = cut(len(symbols))
    return f"(X {bracket(symbols[:at], cut)} {bracket(symbols[at:], cut)})"


@pytest.mark.parametrize("shape", CUTS)
def test_fixed_shapes_match_their_recursive_definition(shape):
    expected = [bracket(m, CUTS[shape]) if len(m) > 1 else "(X 0)" for m in CORPUS]
    assert lines(parse_branching(CORPUS, shape)) == expected


def test_flat_trees_have_one_bracket():
    assert lines(parse_branching(CORPUS, "flat")) == [f"(X {' '.join(m)})" for m in CORPUS]


def test_random_trees_are_binary_varied_and_seeded():
    corpus = Corpus.from_messages(["a b c d e"] * 500)
    trees = parse_branching(corpus, "random", seed=1)
    assert len(set(lines(trees))) == 14  # every binary tree of five leaves
    assert all(len(node) == 2 for tree in trees.to_nltk() for node in tree.subtrees())
    assert lines(trees) == lines(parse_branching(corpus, "random", seed=1))
    assert lines(trees) != lines(parse_branching(corpus, "random", seed=2))


@pytest.mark.parametrize("shape", ["left", "right", "balanced", "random"])
def test_the_longest_message_needs_no_recursion(shape):
    assert len(parse_branching(Corpus.from_messages([["a"] * 20_000]), shape).starts) == 19_999


def test_an_unknown_shape_is_refused():
    with pytest.raises(EgiError, match="not a shape"):
        parse_branching(CORPUS, "bushy")


def test_command(sh):
    assert sh("egi parse-branching --shape left", "a ( c\n").stdout == "(X (X a %28) c)\n"
