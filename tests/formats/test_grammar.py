import nltk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egi_cli.core.arrays import offsets_of
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.errors import EgiError
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.grammar import read_grammar, write_grammar
from tests.formats.samples import symbols


@st.composite
def grammars(draw):
    table = draw(st.lists(symbols, min_size=1, max_size=5, unique=True))
    sides = st.lists(st.integers(-len(table), 2), min_size=1, max_size=3).map(tuple)
    rules = draw(st.sets(st.tuples(st.integers(0, 2), sides), max_size=6))
    lhs, rhs = zip(*sorted(rules | {(label, (-1,)) for label in range(3)}), strict=True)
    counts = draw(st.lists(st.floats(1e-30, 1e9), min_size=len(lhs), max_size=len(lhs)))
    arrays = np.array(lhs, np.int32), np.concatenate(rhs, dtype=np.int32)
    offsets = offsets_of(list(map(len, rhs)))
    return CountedGrammar(tuple(table), *arrays, offsets, np.array(counts)).named(draw(symbols))[0]


def rules_of(pcfg, spell=str):
    return [
        (p.lhs(), [spell(i) if isinstance(i, str) else i for i in p.rhs()], p.prob())
        for p in pcfg.productions()
    ]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "g").write_bytes(text.encode())
        return read_grammar(tmp_path / "g")

    return read


@settings(max_examples=150)
@given(grammar=grammars())
def test_we_and_nltk_read_back_whatever_is_written(tmp_path, grammar):
    write_grammar(grammar, tmp_path / "g")
    back, expected = read_grammar(tmp_path / "g"), rules_of(grammar.to_nltk())
    assert (rules_of(back.to_nltk()), back.settings) == (expected, grammar.settings)
    stock = nltk.PCFG.fromstring((tmp_path / "g").read_text())
    assert (str(stock.start()), rules_of(stock, Escapes('"').unescape)) == ("TOP", expected)


PLAIN = "S -> A 'b' [0.25]\nS -> A [0.75]\nA -> 'a' [1.0]\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.replace("\n", " \r\n\r\n"),
        "S -> A 'b' [0.25] | A [.75]\nA -> \"a\" [1]",
        "# a comment\nS -> A 'b' [2.5e-01] \\\n  | A [0.75]\nA -> 'a' [1.0]\n",
        "%start S\n" + PLAIN,
        "S->A\t'b'[0.25]\nS -> A [ 0.75 ]\nA -> 'a' [1.0]\n",
    ],
)
def test_spellings_of_the_same_grammar(read, text):
    assert rules_of(read(text).to_nltk()) == rules_of(nltk.PCFG.fromstring(PLAIN))


def test_top_starts_the_toolkits_grammars_wherever_it_stands(read):
    assert read("A -> 'a' [1.0]\nTOP -> A A [1.0]\n").labels[0] == "TOP"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "no rules"),
        ("S -> 'a' [0.5]\n", ":1: the probabilities of 'S' sum to 0.5"),
        ("S -> 'a' [0.5]\nS -> B [0.5]\n", ":2: the label 'B' has no rules"),
        ("S -> 'a'\n", ":1: the rule has no probability"),
        ("S -> [1.0]\n", "empty right side"),
        ("S -> 'a [1.0]\n", "not a quoted symbol"),
        ("S -> 'a' [1,0]\n", "not a probability"),
        ("%start T\nS -> 'a' [1.0]\n", "'T' has no rules"),
        ("# egi grammar, format 99\nS -> 'a' [1.0]\n", "newer egi"),
        ("(X a b)\n", "a treebank"),
        ("3 7 11\n", "from messages"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(EgiError, match=cause):
        read(text)
