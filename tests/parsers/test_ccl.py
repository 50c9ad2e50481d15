from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.formats.messages import read_messages
from egi_cli.formats.treebank import format_trees
from egi_cli.parsers.ccl import parse_ccl

# Generated corpora that reach every rule, with the trees that Seginer's program gives them.
GOLDEN = Path(__file__).parent / "ccl_golden"
STOP_MARKS = [".", "?", "!", ";", ",", "--"]


def trees(corpus, **options):
    return "".join(format_trees(parse_ccl(corpus, **options))).splitlines()


@pytest.mark.parametrize("messages", sorted(GOLDEN.glob("*.txt")), ids=lambda path: path.stem)
def test_gives_the_original_trees(messages):
    expected = messages.with_suffix(".trees").read_text().splitlines()
    assert trees(read_messages(messages), stop_marks=STOP_MARKS) == expected


def test_gives_the_original_trees_of_the_papers_languages(shared):
    references = sorted((shared / "reference/ccl").glob("*.trees"))
    assert references
    for reference in references:
        corpus = read_messages(shared / f"corpora/paper/{reference.stem}.txt")
        assert trees(corpus) == reference.read_text().splitlines(), reference.name


def test_learns_from_another_corpus():
    corpus = read_messages(GOLDEN / "english_like.txt")
    expected = (GOLDEN / "english_like.trees").read_text().splitlines()
    assert trees(corpus.take([7, 2]), learn=corpus) == [expected[7], expected[2]]
    assert trees(Corpus.from_messages(["x y z"]), learn=corpus) == ["(X x y z)"]


def test_a_message_of_marks_keeps_its_line_and_teaches_nothing():
    plain = ["a b", "c b", "a b d", "c b d"]
    expected = ["(X a b)", "(X c b)", "(X (X a b) d)", "(X (X c b) d)"]
    corpus = Corpus.from_messages([". , .", *plain])
    assert trees(corpus, stop_marks=STOP_MARKS) == ["(X . , .)", *expected]
    assert trees(Corpus.from_messages(["."]), stop_marks=STOP_MARKS) == ["(X .)"]


@given(
    st.lists(st.lists(st.sampled_from("abAB#."), min_size=1, max_size=25), min_size=1, max_size=80)
)
def test_brackets_nest_over_the_messages_own_symbols(messages):
    treebank = parse_ccl(Corpus.from_messages(messages))
    assert [tree.leaves() for tree in treebank.to_nltk()] == messages
    for first, last in zip(treebank.offsets, treebank.offsets[1:], strict=False):
        spans = list(zip(treebank.starts[first:last], treebank.ends[first:last], strict=True))
        assert len(set(spans)) == len(spans)
        assert not any(a < c < b < d for a, b in spans for c, d in spans)
