import csv
import math
from collections import Counter, defaultdict
from itertools import product

import nltk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus
from egi_cli.core.description_length import gdl
from egi_cli.core.errors import EgiError
from egi_cli.formats.files import Text
from egi_cli.formats.grammar import format_rules, write_grammar
from egi_cli.formats.treebank import parse_treebank, read_treebank
from egi_cli.induction.bmm import label_bmm, moves
from egi_cli.induction.kernels.forest import find_shapes, read_rules, unfold
from egi_cli.induction.kernels.halves import fit_halves
from egi_cli.induction.kernels.merging import find_merges
from egi_cli.induction.kernels.relabelling import relabel_choices
from egi_cli.induction.splitting import split_labels
from egi_cli.languages.splits import split
from egi_cli.languages.structured import structured
from egi_cli.measures.evaluation import evaluate
from egi_cli.parsers.ccl import parse_ccl

SEARCHES = ["best", "paper"]


def treebank_of(*lines):
    return parse_treebank(Text("trees", list(lines)))


def random_treebank(seed, count=40, symbols="abcd", longest=6):
    rng = np.random.default_rng(seed)

    def tree(width):
        if width == 1:
            return rng.choice(list(symbols))
        cuts = sorted({0, width, *rng.integers(1, width, rng.integers(1, 3))})
        return f"(X {' '.join(map(tree, np.diff(cuts)))})"

    return treebank_of(*(f"(X {tree(rng.integers(1, longest + 1))})" for _ in range(count)))


def count_rules(forest, treebank):
    """The rules of the labelled trees themselves, counted by NLTK."""
    names = [str(label) for label in range(forest.labels.max() + 1)]
    brackets = treebank.brackets()
    trees = unfold(forest, find_shapes(brackets), brackets, forest.labels, names).to_nltk()
    productions = Counter(rule for tree in trees for rule in tree.productions())

    def item(child):
        return child if isinstance(child, str) else int(child.symbol())

    return {(item(p.lhs()), *map(item, p.rhs())): count for p, count in productions.items()}


def description_length(rules, label_counts=None, surcharge=0):
    """GDL + DDL, from the definitions."""
    phrasal = [rule for rule in rules if not isinstance(rule[1], str)]
    symbols = len(rules) - len(phrasal)
    nonterminals = len({label for rule in phrasal for label in rule[1:]})
    size = sum(len(rule) + surcharge * (rule[0] != 0) for rule in phrasal) + symbols + 2
    bits = math.log2(nonterminals + 1) * size + symbols * math.log2(symbols)
    bits += sum(n * math.log2(n) for n in (label_counts or count_labels(rules)).values())
    return bits - sum(count * math.log2(count) for count in rules.values())


def count_labels(rules):
    labels = Counter()
    for rule, count in rules.items():
        labels[rule[0]] += count
    return labels


def replaced(rules, gone, kept, first_position=0):
    merged = Counter()
    for rule, count in rules.items():
        tail = (kept if item == gone else item for item in rule[first_position:])
        merged[*rule[:first_position], *tail] += count
    return merged


def merges_of(forest, treebank, published):
    rules, _ = read_rules(forest, treebank.corpus.symbols)
    return find_merges(rules, np.minimum(np.arange(rules.labels, dtype=np.int32), 1), published)


def word_classes(grammar):
    classes = defaultdict(set)
    for lhs, rhs, _ in grammar:
        if rhs[0] < 0:
            classes[lhs].add(grammar.symbols[~rhs[0]])
    return sorted(map(frozenset, classes.values()), key=sorted)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_each_merge_gains_what_the_recomputed_length_says(seed, published):
    treebank = random_treebank(seed, count=20 + 20 * seed)
    forest = find_shapes(treebank.brackets()).forest
    rules = count_rules(forest, treebank)
    merges = merges_of(forest, treebank, published)
    assert len(merges.gains) > 3
    for gone, kept, gain in zip(*merges, strict=True):
        merged = replaced(rules, gone, kept)
        # The published program does not see rules fall together on the left.
        seen = replaced(rules, gone, kept, 1) if published else merged
        before = description_length(rules, surcharge=published)
        assert gain == pytest.approx(
            before - description_length(seen, count_labels(merged), published)
        )
        rules = merged


@pytest.mark.parametrize("seed", range(5))
def test_with_few_labels_the_best_candidate_is_merged_first(seed):
    treebank = random_treebank(seed, count=25, longest=4)
    forest = find_shapes(treebank.brackets()).forest
    rules = count_rules(forest, treebank)
    fillers = defaultdict(set)
    for rule in (rule for rule in rules if not isinstance(rule[1], str)):
        for position, label in enumerate(rule):
            fillers[rule[:position], rule[position + 1 :]] |= {label} - {0}
    pairs = {
        pair for found in fillers.values() for pair in product(found, found) if pair[0] < pair[1]
    }
    best = min(description_length(replaced(rules, *pair)) for pair in pairs)
    gains = merges_of(forest, treebank, False).gains
    assert gains[0] == pytest.approx(description_length(rules) - best, abs=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_every_move_keeps_the_trees_and_reports_their_true_length(seed):
    treebank, rng = random_treebank(seed, count=150), np.random.default_rng(seed)
    shapes = find_shapes(treebank.brackets())
    trees = moves.Labelled.read(shapes.forest, shapes.symbols)
    for move in 2 * [
        lambda f: moves.merge(f, gdl_weight=0.3),
        lambda f: moves.split_phrases(f, 1.0, rng),
        lambda f: moves.relabel(f, 0.6),
        lambda f: moves.detach_symbols(f, 0.5, rng),
        lambda f: moves.relabel(f, 1.0, moves.PLAIN),
    ]:
        trees = move(trees)
        expected = description_length(count_rules(trees.forest, treebank))
        assert trees.rules.bits == pytest.approx(expected)


def labellings(tree, rules):
    """Every labelling of an unlabelled tree, as (label, rules used)."""
    if isinstance(tree, str):
        return [(rule[0], [rule]) for rule in rules if rule[1] == tree]
    found = []
    for children in product(*(labellings(child, rules) for child in tree)):
        used = [rule for _, below in children for rule in below]
        sides = tuple(label for label, _ in children)
        found += [(rule[0], [rule, *used]) for rule in rules if rule[1:] == sides]
    return found


@pytest.mark.parametrize("seed", range(5))
def test_relabelling_finds_the_likeliest_labelling_of_each_tree(seed):
    treebank = random_treebank(seed, count=80, longest=5)
    forest = find_shapes(treebank.brackets()).forest
    labels = forest.labels % 3 + 1 + forest.leaves
    labels[: forest.leaves] = forest.labels[: forest.leaves] % 2 + 1
    forest = forest.with_labels(np.where(forest.labels == 0, 0, labels))
    rules = count_rules(forest, treebank)
    totals = count_labels(rules)
    bits = {rule: math.log2(totals[rule[0]] / count) for rule, count in rules.items()}
    cheapest = sum(
        min(sum(map(bits.get, used)) for label, used in labellings(tree, rules) if label == 0)
        for tree in treebank.brackets().to_nltk()
    )
    chosen = relabel_choices(forest, *read_rules(forest, treebank.corpus.symbols), beam=100).choose(
        0
    )
    assert chosen.labels.max() == forest.labels.max()
    found = sum(bits[rule] * count for rule, count in count_rules(chosen, treebank).items())
    assert found == pytest.approx(cheapest)
    assert found < sum(bits[rule] * count for rule, count in rules.items()) - 1


def test_splitting_finds_a_dependency_that_one_label_hides():
    treebank = treebank_of(*50 * ["(X (X (X a m) m) a)", "(X (X (X b m) m) b)"])
    shapes = find_shapes(treebank)
    leaves = np.arange(len(shapes.widths)) < 3
    forest = shapes.forest
    forest = forest.with_labels(
        np.where(leaves | (forest.labels == 0), forest.labels, shapes.widths + 3)
    )
    rules, of_node = read_rules(forest, shapes.symbols)
    doubled = np.arange(len(rules.label_counts)) > 3
    halves = split_labels(rules, doubled, np.random.default_rng(0), 0.5, whole_rules=3)
    choices = fit_halves(forest, rules, of_node, halves)
    for _ in range(200):
        choices.reestimate(0, 1, 0)
    assert (rules.ddl, choices.chosen_rules(0).ddl) == pytest.approx((200, 100))


AWKWARD = ["5", "(", ")", "'", '"', "#", "TOP", "->", "猫", "P1", "|", "[1.0]", "\\", "%"]


@settings(max_examples=15)
@given(
    st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=5), min_size=1, max_size=12),
    st.sampled_from(SEARCHES),
)
def test_nltk_reads_the_grammar_and_parses_every_message(tmp_path, messages, search):
    messages = [*messages, ["5", "5", "5"], ["("]]
    labelling = label_bmm(parse_ccl(Corpus.from_messages(messages)), search=search)
    write_grammar(labelling.grammar, tmp_path / "g.pcfg")
    parser = nltk.ViterbiParser(nltk.PCFG.fromstring((tmp_path / "g.pcfg").read_text("utf-8")))
    assert all(list(parser.parse(message)) for message in messages)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_grammar_is_read_off_the_labelled_trees(search):
    treebank = random_treebank(1, count=200)
    labelling = label_bmm(treebank, search=search)
    assert labelling.trees.brackets().to_nltk() == treebank.brackets().to_nltk()
    productions = [rule for tree in labelling.trees.to_nltk() for rule in tree.productions()]
    expected = nltk.induce_pcfg(nltk.Nonterminal("TOP"), productions)
    assert set(labelling.grammar.to_nltk().productions()) == set(expected.productions())


@pytest.mark.parametrize("search", SEARCHES)
def test_labels_and_unary_chains_of_the_input_are_ignored(search):
    labelled = treebank_of("(S (NP (NP (D a) (N b))) (VP (V c)))", "(S (V c))")
    plain = treebank_of("(X (X a b) c)", "(X c)")
    grammars = (label_bmm(trees, search=search).grammar for trees in (labelled, plain))
    assert len({tuple(format_rules(grammar)) for grammar in grammars}) == 1


def test_a_random_language_is_any_symbols_in_a_row():
    corpus = Corpus.from_messages(np.random.default_rng(0).integers(6, size=(600, 3)))
    grammar = label_bmm(treebank_of(*(f"(X {' '.join(m)})" for m in corpus))).grammar
    assert format_rules(grammar)[0] == "TOP -> P1 P1 P1"
    assert gdl(grammar) == pytest.approx(27.5, abs=0.05)


def test_the_same_grammar_whatever_the_threads(monkeypatch):
    grammars = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        grammars.append(list(label_bmm(random_treebank(2, count=400), seed=5).grammar))
    assert grammars[0] == grammars[1]


@pytest.mark.parametrize("search", SEARCHES)
def test_very_deep_and_very_wide_trees(search):
    deep = "(X " * 3000 + "a" + " b)" * 3000
    wide = "(X " + "(X a b) c " * 2000 + ")"
    labelling = label_bmm(treebank_of(deep, wide, "(X a)"), search=search)
    assert labelling.trees.brackets().offsets.tolist() == [0, 3000, 5001, 5002]


def test_a_message_without_a_tree_is_refused():
    with pytest.raises(EgiError, match="trees:2: this message has no tree"):
        label_bmm(treebank_of("(X a b)", "(NOPARSE a b)"))


@pytest.mark.parametrize(("symbols", "length"), list(product([6, 13, 27], [3, 5, 10])))
def test_word_classes_of_structured_languages(symbols, length):
    language = structured(symbols, length)
    true_classes = word_classes(language.grammar)
    trees = parse_ccl(split(language.messages, fraction=0.8, cap=2000)[0])
    for search in SEARCHES:
        found = word_classes(label_bmm(trees, search=search).grammar)
        assert all(any(each <= true for true in true_classes) for each in found)
        if (symbols, length) == (13, 5):
            assert found == true_classes


def total_dl(grammar, corpus):
    return evaluate(grammar, corpus, samples=0)["total_dl"]


def test_totals_against_the_reference(shared):
    with (shared / "reference/description-lengths.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    emergent_l10 = []
    for row in rows:
        trees = read_treebank(shared / f"reference/ccl/{row['corpus']}.trees")
        paper = total_dl(label_bmm(trees, search="paper").grammar, trees.corpus)
        if "L10" in row["corpus"]:
            assert paper == pytest.approx(float(row["paper_search_total"]), rel=0.15)
        best = total_dl(label_bmm(trees).grammar, trees.corpus)
        assert best <= 1.01 * min(paper, float(row["best_total"])), row["corpus"]
        if "L10s" in row["corpus"]:
            emergent_l10.append(best / float(row["best_total"]))
    assert np.mean(emergent_l10) <= 0.98
