import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.arrays import batches, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import gdl
from egi_cli.core.errors import EgiError
from egi_cli.core.treebank import Treebank
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import parse_grammar
from egi_cli.formats.treebank import format_trees, parse_treebank

MESSAGES = st.lists(st.lists(st.sampled_from(["2", "10", "a"]), min_size=1, max_size=3).map(tuple))


@given(MESSAGES, MESSAGES)
def test_a_corpus_behaves_like_a_list_of_messages(first, second):
    corpus = Corpus.concatenate([Corpus.from_messages(first), Corpus.from_messages(second)])
    assert list(corpus) == first + second
    assert list(corpus.distinct()) == list(dict.fromkeys(first + second))
    assert corpus.take(np.arange(len(first))) == Corpus.from_messages(first)
    rows, inverse = corpus.distinct_rows()
    assert corpus.take(rows[inverse]) == corpus


def test_a_symbol_that_no_file_could_hold_is_refused():
    with pytest.raises(EgiError, match=r"message 2: .* white space"):
        Corpus.from_messages([["a"], ["a b"]])


@given(st.lists(st.integers(1, 9), min_size=1), st.integers(1, 12))
def test_batches_cover_each_row_once(lengths, size):
    ranges = list(batches(offsets_of(lengths), size))
    assert [row for first, last in ranges for row in range(first, last)] == list(
        range(len(lengths))
    )
    assert all(0 < sum(lengths[first:last]) < size + 9 for first, last in ranges)


def test_spans_in_any_order_make_trees():
    corpus = Corpus.from_messages(["a b c", "d"])
    trees = Treebank.from_spans(corpus, [1, 0, 0], [0, 1, 0], [1, 3, 3])
    assert "".join(format_trees(trees)) == "(X a (X b c))\n(X d)\n"
    assert trees.node_depths().tolist() == [0, 1, 0]


def test_brackets_drop_labels_and_unary_chains():
    trees = parse_treebank(
        Text("t", ["(S (A (B (P a) b)) (C (P c)))", "(S (A a b c))", "(S (P a))"])
    )
    assert "".join(format_trees(trees.brackets())) == "(X (X a b) c)\n(X a b c)\n(X a)\n"


def test_gdl_by_hand():
    rules = ["TOP -> N P [0.5] | P [0.5]", "N -> P P [1]", "P -> 'a' [0.5] | 'b' [0.5]"]
    assert gdl(parse_grammar(Text("g", rules))) == pytest.approx(np.log2(3) * (8 + 2 + 2) + 2)
