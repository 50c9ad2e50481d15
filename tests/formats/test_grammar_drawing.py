import html
import re
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import egi_cli as egi
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank
from tests.chart.grammars import grammar_of

SUMS = """
TOP -> E [1.0]
E -> Digit [0.4] | L E Op E R [0.6]
L -> '[' [1.0]
R -> ']' [1.0]
Op -> '-' [0.2] | '+' [0.5] | '*' [0.3]
Digit -> '0' [0.5] | '1' [0.3] | '2' [0.2]
"""
DRAWN = "TOP → E\nE   → [ E {+ * -} E ] | {0 1 2}\n"


def uniform(rules):
    """A grammar's text, from each label's list of right sides."""
    return "".join(
        f"{label} -> {side} [{1 / len(sides)}]\n"
        for label, sides in rules.items()
        for side in sides
    )


def templates(count=200, classes=100, symbols=20):
    """Template i has weight i + 1, and class c gives the symbol c % symbols 70% of the time."""
    rng = np.random.default_rng(0)
    slots = rng.integers(classes, size=(count, 8))
    weights = np.arange(1, count + 1) / sum(range(count + 1))
    lines = [f"TOP -> P{' P'.join(map(str, s))} [{p}]" for s, p in zip(slots, weights, strict=True)]
    for c in range(classes):
        others = rng.choice(symbols - 1, 3, replace=False) + 1
        lines += [f"P{c} -> '{(c + other) % symbols}' [0.1]" for other in others]
        lines.append(f"P{c} -> '{c % symbols}' [0.7]")
    return "\n".join(lines), slots % symbols


def test_classes_stand_in_place_and_the_commonest_comes_first():
    assert egi.draw(grammar_of(SUMS)) == DRAWN


def test_a_preterminal_for_each_symbol_makes_no_difference():
    text = """
        TOP -> E [1.0]
        E -> L E Minus E R [0.12] | L E Plus E R [0.3] | L E Times E R [0.18] | Digit [0.4]
        Digit -> Low [0.8] | Two [0.2]
        Low -> Zero [0.625] | '1' [0.375]
    """
    names = {"L": "[", "R": "]", "Minus": "-", "Plus": "+", "Times": "*", "Zero": 0, "Two": 2}
    text += uniform({label: [f"'{symbol}'"] for label, symbol in names.items()})
    assert egi.draw(grammar_of(text)) == DRAWN


def test_the_manual_shows_what_is_drawn():
    page = (Path(__file__).parents[2] / "docs/measures.md").read_text()
    text, drawn = re.search(r"<<'END'\n(.*?)END\n.*?```text\n(.*?)```", page, re.DOTALL).groups()
    assert egi.draw(grammar_of(text)) == drawn


sides = st.lists(st.sampled_from(["'a'", "'b'", "'c'", "A", "B"]), min_size=1, max_size=3)


@given(st.lists(sides.map(" ".join), min_size=1, max_size=25))
def test_the_drawing_makes_the_same_messages_as_the_rules(written):
    rules = {"TOP": written, "A": ["'a'", "'b'"], "B": ["A", "'d'"]}
    means = {"A": "ab", "B": "abd"}
    expected = {
        message
        for side in written
        for message in product(*(means.get(item, item.strip("'")) for item in side.split()))
    }
    drawn = re.split(r"\n\w", egi.draw(grammar_of(uniform(rules))))[0]
    found = set()
    for side in re.sub(r"TOP +→|[\d.]+%", "", drawn).split("|"):
        slots = re.findall(r"\{[^}]*\}|\w", side)
        found.update(product(*(re.findall(r"\w", slot) for slot in slots)))
    assert found == expected


def test_templates_are_shown_by_their_likeliest_strings():
    text, likeliest = templates()
    lines = egi.draw(grammar_of(text)).splitlines()
    assert [line.split()[-9:-1] for line in lines[:40]] == likeliest[:-41:-1].astype(str).tolist()
    assert lines[0].endswith(" 1.0%")
    assert lines[40].split() == ["|", "…", "160", "more", "64.1%"]
    assert "classes overlap" in lines[42]
    full = egi.draw(grammar_of(text), full=True)
    assert (full.count("{"), full.count("…")) == (200 * 8, 0)


def test_templates_stay_apart_when_their_classes_have_the_same_symbols():
    text, likeliest = templates(symbols=4)
    lines = egi.draw(grammar_of(text)).splitlines()
    assert [line.split()[-9:-1] for line in lines[:40]] == likeliest[:-41:-1].astype(str).tolist()


def test_an_unsure_slot_of_a_template_is_marked():
    text = templates()[0].replace("[0.1]", "[0.2]").replace("[0.7]", "[0.4]")
    assert egi.draw(grammar_of(text), count=1).splitlines()[0].count("~") == 8


def test_a_large_grammar_is_cut_to_its_commonest_rules_and_says_so():
    rules = {f"N{i}": [f"'a' N{i + 1}", f"N{i + 1} 'b'"] for i in range(200)} | {"N200": ["'a'"]}
    grammar = grammar_of(uniform(rules))
    assert egi.draw(grammar, count=2).startswith(
        "N0 → a N1 | … 1 more\nN1 → a N2 | … 1 more\n\nThe rules of 198 more labels are left out."
    )
    assert len(egi.draw(grammar).splitlines()) < 45
    assert len(egi.draw(grammar, full=True).splitlines()) == 200


def test_a_large_class_is_written_once():
    grammar = grammar_of(uniform({"TOP": ["W 'x' W"], "W": [f"'{i}'" for i in range(25)]}))
    listed = " ".join(map(str, range(20)))
    assert egi.draw(grammar) == f"TOP → W x W\nW   → {{{listed} … 5 more}}\n"
    assert egi.draw(grammar, full=True).endswith(" 23 24}\n")


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("TOP -> 'a' [0.3] | 'b' [0.7]", "TOP → {b a}"),
        ("S -> S S [0.9] | 'a' [0.1] | 'b' [0.0]", "S → S S | a"),  # its trees never end
        ("S -> A [1.0]\nA -> B [0.6] | 'a' [0.4]\nB -> A [1.0]", "S → A\nA → B | a\nB → A"),
        ("S -> 'a' [1.0]\nU -> 'b' 'c' [1.0]\nV -> 'd' [1.0]", "S → a\nU → b c\nV → d"),
        ("S -> 'S' '|' '{' 'x}' '~1' '\x1b' [1.0]", "S → 'S' '|' '{' 'x}' '~1' \\x1b"),
    ],
)
def test_unusual_grammars(text, drawn):
    assert egi.draw(grammar_of(text)) == drawn + "\n"


def test_markup_stays_text_in_svg_and_in_a_notebook():
    grammar = grammar_of("S -> '<b>' '&amp;' [1.0]")
    picture = ElementTree.fromstring(egi.draw(grammar, svg=True))
    assert [element.text for element in picture] == ["S → <b> &amp;"]
    assert f"<pre>{html.escape('S → <b> &amp;')}\n</pre>" in grammar._repr_html_()


def test_a_notebook_shows_the_first_trees_or_falls_back_on_repr():
    def shown(lines):
        return parse_treebank(Text("trees", lines))._repr_html_()

    page = shown(["(X a b)"] * 100)
    assert (page.count("<svg"), page.count("<g>")) == (1, 5)
    assert "100 trees" in page
    assert shown([f"(X {'a ' * 600})"]) is None


def test_command_tells_a_grammar_from_trees(sh, refusal):
    assert sh("egi draw", SUMS).stdout == DRAWN
    assert sh("egi draw", f"\ufeff# a comment\r\n{SUMS}").stdout == DRAWN
    assert "->" in sh("egi draw", "(X a -> b)\n").stdout
    assert "<stdin>:1: the rule has no probability" in refusal("egi draw", "S -> 'a'\n")
    assert "is not a tree" in refusal("egi draw", "1 2 3\n")
    assert "no trees or rules" in refusal("egi draw", "\n")


def test_evaluate_counts_overlapping_classes_and_lists_a_few(sh, tmp_path):
    text, likeliest = templates()
    (tmp_path / "m.txt").write_text(" ".join(map(str, likeliest[0])) + "\n")
    evaluate = "egi evaluate --induction m.txt --samples 0"
    table = sh(evaluate, text).stdout
    assert "classes overlap, with 4.0 symbols each" in table
    assert len(table.splitlines()) < 40
    assert "\n  0 1 2\n" in sh(evaluate, SUMS).stdout
