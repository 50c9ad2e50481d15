import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.treebank import Treebank
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.treebank import read_treebank, write_treebank
from tests.formats.samples import symbols

nodes = st.recursive(symbols, lambda child: st.tuples(symbols, st.lists(child, min_size=1)))
trees = st.tuples(symbols, st.lists(nodes, min_size=1, max_size=3))


def as_nltk(node):
    return node if isinstance(node, str) else nltk.Tree(node[0], map(as_nltk, node[1]))


def as_treebank(forest):
    spans = []

    def visit(row, tree, start):
        spans.append((row, start, start + len(tree.leaves()), tree.label()))
        for child in tree:
            if not isinstance(child, str):
                visit(row, child, start)
            start += 1 if isinstance(child, str) else len(child.leaves())

    for row, tree in enumerate(forest):
        visit(row, tree, 0)
    rows, starts, ends, names = zip(*spans, strict=True)
    labels = sorted(set(names))
    corpus = Corpus.from_messages(tree.leaves() for tree in forest)
    return Treebank.from_spans(corpus, rows, starts, ends, list(map(labels.index, names)), labels)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t").write_bytes(text.encode())
        return read_treebank(tmp_path / "t")

    return read


@given(forest=st.lists(trees.map(as_nltk), min_size=1, max_size=3), copies=st.integers(1, 3))
def test_we_and_nltk_read_back_whatever_is_written(tmp_path, forest, copies):
    forest *= copies
    write_treebank(as_treebank(forest), tmp_path / "t")
    assert read_treebank(tmp_path / "t", keep_punctuation=True).to_nltk() == forest
    unescape = Escapes("()\\").unescape
    lines = (tmp_path / "t").read_text().split("\n")[:-1]
    assert [
        nltk.Tree.fromstring(s, read_node=unescape, read_leaf=unescape) for s in lines
    ] == forest


@pytest.mark.parametrize(
    "text",
    [
        "(S (A a b) c)\n(S d)\n",
        "\ufeff(S (A a b) c)\r\n\r\n(S d)",
        "\ufeff(S (A a b) c)\r\n\ufeff(S d)\r\n",
        "(S\n\t(A a\n  b)\n  c\n)\n(S d)\n",
        "( (S (A a b) c) )\n((S d))\n",
        "( S ( A a b ) c ) (S d)\n",
        "(S(A a b)c)\r(S d)\r",
    ],
)
def test_layouts_of_the_same_trees(read, text):
    assert read(text).to_nltk() == list(map(nltk.Tree.fromstring, ["(S (A a b) c)", "(S d)"]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "no trees"),
        ("(X a)\n(X (X a b) c\n", ":2: unbalanced"),
        ("(X a)\n(X a))\n", ":2: unbalanced"),
        ("(X a)\n(X a) b\n", ":2: 'b' stands outside"),
        ("(X a)\n(X a (X))\n", ":2: a bracket has no symbols"),
        ("3 7 11\n", "egi parse-ccl"),
        ("(3, 7, 11)\n(2, 2)\n", "egi parse-ccl"),
        ("TOP -> 'a' [1.0]\n", "a grammar"),
        ("(X" + " a" * 20_001 + ")", "limit of 20,000"),
    ],
    ids=range(9),
)
def test_refusals(read, text, cause):
    with pytest.raises(EgiError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "((a b) c)\n(d (e f))\n",
        "( ( a b )\n c )\n( d ( e f ) )\n",
        '[["a", "b"], "c"]\n["d", ["e", "f"]]\n',
        '[\n {"tree": [["a", "b"], "c"]},\n {"tree": "(X d (X e f))"}\n]\n',
    ],
)
def test_unlabelled_trees(read, text):
    assert list(map(str, read(text).to_nltk())) == ["(X (X a b) c)", "(X d (X e f))"]


@pytest.mark.parametrize(
    "text", ["((NP a) (VP b))", "(3 (7 1))\n(7 (1 3))", '["S", ["NP", "a"]]\n["S", "b"]', '[["a"]]']
)
def test_trees_that_could_be_read_in_two_ways_are_refused(read, text):
    with pytest.raises(EgiError, match="could be"):
        read(text)


def test_traces_and_punctuation_go_with_the_nodes_that_hold_nothing_else(read, tmp_path):
    trees = read("(S (NP (-NONE- *)) (VP (V go) (PRN (, ,)) (N home)) (. .))\n(X (. !))")
    assert list(map(str, trees.to_nltk())) == ["(S (VP (V go) (N home)))", "(X (. !))"]
    assert read_treebank(tmp_path / "t", keep_punctuation=True).corpus[0] == (
        "go",
        ",",
        "home",
        ".",
    )


def test_the_deepest_tree_needs_no_recursion(read, tmp_path):
    text = "(X a " * 19_999 + "b" + ")" * 19_999 + "\n"
    write_treebank(read(text), tmp_path / "out")
    assert (tmp_path / "out").read_text() == text
