import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from egi_cli.measures.brackets import compare
from egi_cli.parsers.branching import parse_branching


def trees(*lines):
    return parse_treebank(Text("trees", list(lines)))


def spans(treebank):
    found = set()
    for row, tree in enumerate(treebank.to_nltk()):
        found |= {(row, *node.leaves()) for node in tree.subtrees() if node is not tree}
    return found


@given(st.lists(st.integers(4, 9), min_size=1, max_size=8), st.integers(0, 9))
def test_f1_matches_sets_of_spans(lengths, seed):
    corpus = Corpus.from_messages(map(range, lengths))
    one, other = parse_branching(corpus, "random", seed), parse_branching(corpus, "balanced")
    shared = len(spans(one) & spans(other))
    assert compare(one, other)["f1"] == 2 * shared / (len(spans(one)) + len(spans(other)))


def test_labels_chains_symbols_roots_and_unparsed_pairs_do_not_count():
    reference = trees("(TOP (S (A (B (P a) (P b))) c d))", "(X (X a b) c)")
    scores = compare(reference, trees("(X (X a b) (X c d))", "(NOPARSE a b c)"))
    assert (scores["precision"], scores["recall"]) == (0.5, 1)
    assert scores["f1"] == pytest.approx(2 / 3)
    assert (scores["trees"], scores["unparsed"]) == (1, 1)


def test_sentence_f1_is_the_mean_over_trees_of_two_symbols_or_more():
    reference = trees("(X (X a b) (X c d))", "(X (X a b) c)", "(X a b)", "(X a)")
    candidate = trees("(X (X a b) c d)", "(X a (X b c))", "(X a b)", "(X a)")
    assert compare(reference, candidate)["sentence_f1"] == pytest.approx((2 / 3 + 0 + 1) / 3)


def test_punctuation_counts_only_if_kept_whether_or_not_the_parser_saw_it():
    reference, seen = trees("(S (N a) (VP (V b) (N c)) (. .))"), trees("(X a (X b (X c .)))")
    assert compare(reference, seen)["f1"] == compare(reference, trees("(X a (X b c))"))["f1"] == 1
    assert compare(reference, seen, keep_punctuation=True)["f1"] == 0


def test_treebanks_without_brackets():
    flat, nested, unparsed = trees("(X a b c)"), trees("(X a (X b c))"), trees("(NOPARSE a b c)")
    assert compare(flat, flat)["f1"] == 1
    assert (compare(nested, flat)["f1"], compare(nested, flat)["precision"]) == (0, None)
    assert compare(flat, unparsed)["f1"] is None


def test_command_reports_scores_and_names_the_line_that_differs(sh, refusal, tmp_path):
    (tmp_path / "gold").write_text("(X a (X b c))\n(X d e)\n")
    assert json.loads(sh("egi compare gold - --format json < gold").stdout)["f1"] == 1
    assert "100.0%" in sh("egi compare gold gold").stdout
    assert "<stdin>:3" in refusal("egi compare gold -", "(X a b c)\n\n(X d f)\n")
    assert "gold:2" in refusal("egi compare gold -", "(X a b c)\n")
