import nltk
import numpy as np
import pytest

import egi_cli as egi
from benchmarks.grammars import known_language, random_grammar
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from egi_cli.induction.induce import induce, induce_rivals, search
from egi_cli.induction.induce.shape import SIDES, has_shape
from tests.chart.grammars import grammar_of

ARITHMETIC = grammar_of("""
    TOP -> E O E [1.0]
    E -> L E O E R [0.3] | '0' [0.3] | '1' [0.2] | '2' [0.2]
    O -> '+' [0.5] | '*' [0.5]
    L -> '[' [1.0]
    R -> ']' [1.0]""")
QUICK = 0.2


def total_dl(grammar, corpus):
    return egi.evaluate(grammar, corpus, samples=0)["total_dl"]


def is_finite_state(grammar):
    return any(has_shape(CountedGrammar.of(grammar, grammar.probabilities), s) for s in SIDES)


def test_arithmetic_is_recovered_with_its_trees():
    messages, truth = known_language(ARITHMETIC, 600, seed=0, longest=21)
    found = induce(messages, effort=QUICK)
    assert found.bits == pytest.approx(total_dl(found.grammar, messages))
    assert found.bits == pytest.approx(truth.bits)
    true_trees = egi.ChartParser(ARITHMETIC).best_parses(messages)
    assert found.trees.brackets().to_nltk() == true_trees.brackets().to_nltk()
    productions = [rule for tree in found.trees.to_nltk() for rule in tree.productions()]
    read_off = nltk.induce_pcfg(nltk.Nonterminal("TOP"), productions)
    assert set(found.grammar.to_nltk().productions()) == set(read_off.productions())


@pytest.mark.parametrize("seed", [500, 501])
def test_random_grammars_are_recovered(seed):
    messages, truth = known_language(random_grammar(seed), 800, seed, longest=20)
    assert induce(messages, effort=0.4).bits < 1.01 * truth.bits


def test_a_random_language_is_any_symbols_in_a_row():
    found = induce(np.random.default_rng(0).integers(6, size=(600, 3)), effort=QUICK)
    assert str(found.grammar.to_nltk().productions()[0]) == "TOP -> P1 P1 P1 [1.0]"
    assert len(found.grammar) == 7


def test_it_is_never_above_label_bmm():
    rng = np.random.default_rng(1)
    corpus = egi.Corpus.from_messages(
        rng.integers(4, size=n).cumsum() % 7 for n in rng.integers(1, 8, 200)
    )
    plain = [egi.parse_branching(corpus, shape) for shape in ("flat", "left", "right")]
    grammars = [egi.label_bmm(trees, seed=3).grammar for trees in [egi.parse_ccl(corpus), *plain]]
    found = induce(corpus, effort=0.5, seed=3)
    assert total_dl(found.grammar, corpus) <= min(total_dl(g, corpus) for g in grammars) + 1e-6


def test_nesting_beats_the_finite_state_rival_and_a_tail_of_words_does_not():
    nested = induce_rivals(known_language(ARITHMETIC, 500, 0, longest=21).messages, effort=QUICK)
    assert is_finite_state(nested.finite_state.grammar)
    assert not is_finite_state(nested.free.grammar)
    assert nested.free.bits < 0.95 * nested.finite_state.bits
    words = grammar_of("TOP -> W TOP [0.7] | W [0.3]\nW -> 'a' 'b' [0.4] | 'c' 'a' 'd' [0.6]")
    chained = induce_rivals(egi.sample(words, 500, max_length=25), effort=QUICK)
    assert 0.98 * chained.finite_state.bits < chained.free.bits <= chained.finite_state.bits


@pytest.mark.parametrize("shape", ["any", "finite-state"])
def test_what_is_learnt_on_a_sample_is_fitted_to_all(shape, monkeypatch):
    monkeypatch.setattr(search, "_SAMPLE_MESSAGES", 750)
    messages, truth = known_language(ARITHMETIC, 800, seed=0, longest=17)
    corpus = egi.Corpus.concatenate([messages, egi.Corpus.from_messages(["1 - 2", "? ?"])])
    assert len(corpus.distinct()) > 2 * 750 * QUICK
    found = induce(corpus, effort=QUICK, shape=shape)
    assert found.bits == pytest.approx(total_dl(found.grammar, corpus))
    assert is_finite_state(found.grammar) == (shape == "finite-state")
    assert found.bits < (1.03 if shape == "any" else 1.3) * truth.bits


def test_given_trees_are_a_proposal():
    messages, truth = known_language(random_grammar(502), 800, 0, longest=20)
    trees = egi.ChartParser(truth.named()[0]).best_parses(messages)
    assert induce(messages, effort=0.001).bits > 1.02 * truth.bits
    assert induce(messages, trees=trees, effort=0.001).bits <= truth.bits
    some = trees.take(np.arange(400))
    assert induce(messages, trees=some, effort=0.001).bits < 1.01 * truth.bits


@pytest.mark.parametrize("shape", ["any", "finite-state"])
@pytest.mark.parametrize(
    "messages",
    [
        ["a"],
        ["a", "b", "b"],
        ["a b"] * 30,
        ["a", "a a", "( TOP ' \"", "猫 -> | %"],
        ["a", "a b " * 70],
    ],
    ids=len,
)
def test_degenerate_corpora(messages, shape, tmp_path):
    found = induce(messages, shape=shape, effort=0.5 if len(messages) != 2 else 0.02)
    egi.write_grammar(found.grammar, tmp_path / "g")
    nltk.PCFG.fromstring((tmp_path / "g").read_text("utf-8"))
    assert total_dl(egi.read_grammar(tmp_path / "g"), messages) == pytest.approx(found.bits)
    assert found.trees.corpus == egi.Corpus.from_messages(messages)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"effort": 0}, "effort must be above 0"),
        ({"effort": float("nan")}, "effort must be above 0"),
        ({"shape": "flat"}, "'any' or 'finite-state'"),
        (
            {"trees": parse_treebank(Text("t", ["(X a b)", "(X b a)"]))},
            "t:2: this tree is over none",
        ),
        ({"trees": parse_treebank(Text("t", ["(NOPARSE a b)"]))}, "no trees to start from"),
    ],
)
def test_bad_settings_are_refused(options, reason):
    with pytest.raises(egi.EgiError, match=reason):
        induce(["a b"], **options)


def test_refine_takes_the_grammar():
    messages = known_language(ARITHMETIC, 300, seed=0, longest=13).messages
    unseen = known_language(ARITHMETIC, 300, seed=1, longest=13).messages
    grammar = induce(messages, effort=QUICK).grammar
    given, refined = (
        egi.ChartParser(g).inside_bits(unseen).mean()
        for g in (grammar, egi.refine(grammar, messages, max_rules=500))
    )
    assert refined < given + 0.2


def test_the_command_gives_the_same_bytes_on_any_number_of_threads(sh, tmp_path):
    egi.write_messages(known_language(random_grammar(503), 300, 0, 14).messages, tmp_path / "m")
    one = sh("OMP_NUM_THREADS=1 egi induce m --effort 0.5 --trees-out t").stdout
    assert sh("OMP_NUM_THREADS=3 egi induce --effort 0.5 -o g < m; cat g").stdout == one
    assert "induce --shape any --effort 0.5 --seed 0" in one
    assert sh("egi parse-pcfg g m").stdout == (tmp_path / "t").read_text()
    assert "--from" in sh("egi induce m --from t --effort 0.01 --shape finite-state").stdout


def test_a_long_message_is_refused_at_once_with_its_line(refusal):
    assert ":2: a message of 513 symbols" in refusal("egi induce", "a b\n" + "a " * 513)


@pytest.mark.parametrize("name", ["mirror", "layered"])
def test_known_languages(name, shared):
    truth = egi.read_treebank(shared / f"corpora/known/{name}.trees", keep_punctuation=True)
    assert egi.compare(truth, induce(truth.corpus, effort=0.4).trees)["f1"] > 0.9
