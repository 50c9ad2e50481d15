from collections import Counter

import pytest
from nltk import ViterbiParser
from nltk.parse.generate import generate

from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.messages import read_messages
from egi_cli.formats.treebank import read_treebank
from egi_cli.languages.structured import structured

SIZES = {3: (16, 160, 1458), 5: (24, 378, 15_480), 10: (24, 32, 52_488)}


@pytest.mark.parametrize("length", SIZES)
def test_the_nine_languages_have_the_papers_sizes(length):
    languages = [structured(vocabulary, length).messages for vocabulary in (6, 13, 27)]
    assert tuple(len(language.distinct()) for language in languages) == SIZES[length]
    assert tuple(map(len, languages)) == SIZES[length]
    assert [len(language.symbols) for language in languages] == [6, 13, 27]


@pytest.mark.parametrize("size", [(4, 3), (7, 4), (6, 5), (9, 5), (6, 10), (13, 10)])
def test_the_grammar_makes_exactly_the_messages_and_their_trees(size):
    messages, grammar, trees = structured(*size)
    assert sorted(map(tuple, generate(grammar.to_nltk()))) == sorted(messages)
    parser = ViterbiParser(grammar.to_nltk())
    for message, tree in zip(messages, trees.to_nltk(), strict=True):
        (parse,) = parser.parse(message)
        assert parse.productions() == tree.productions()
        assert parse.prob() == pytest.approx(1 / len(messages))


def test_a_sample_is_uniform_over_the_language():
    draws = Counter(m for seed in range(400) for m in structured(6, 5, count=6, seed=seed).messages)
    assert set(draws) == set(structured(6, 5).messages)
    assert 70 < min(draws.values()) <= max(draws.values()) < 130  # 100 each


def test_a_huge_language_is_sampled_without_listing_it():
    messages, _, trees = structured(2000, 400, count=50)
    assert len(messages.distinct()) == len(trees) == 50
    assert set(messages.lengths) == {400}


def test_command_writes_messages_grammar_and_trees(sh, tmp_path):
    sh("egi baseline structured -V 13 -L 5 -n 999 --grammar-out g --trees-out t -o m")
    assert read_treebank(tmp_path / "t").corpus == read_messages(tmp_path / "m")
    assert len(read_messages(tmp_path / "m")) == 378
    assert len(read_grammar(tmp_path / "g")) == 6 + 13


def test_command_refuses_to_list_a_huge_language(refusal):
    assert "-n" in refusal("egi baseline structured -V 1000 -L 10")
