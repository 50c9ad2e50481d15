from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from egi_cli.formats.drawing import draw
from egi_cli.formats.files import Text
from egi_cli.formats.treebank import parse_treebank

words = st.text("abcXYZ", min_size=1, max_size=12)
nodes = st.recursive(
    words,
    lambda children: st.builds(
        lambda label, below: f"({label} {' '.join(below)})",
        words,
        st.lists(children, min_size=1, max_size=3),
    ),
    max_leaves=10,
)


def trees(*lines):
    return parse_treebank(Text("trees", list(lines)))


def test_text_allows_for_wide_characters():
    assert draw(trees("(S (NP 猫 b) (V c) d)")).splitlines() == [
        "      S",
        "  ┌───┴┬──┐",
        "  NP   V  │",
        "┌─┴─┐  │  │",
        "猫  b  c  d",
    ]


@given(words, nodes)
def test_no_label_or_leaf_hides_another(label, below):
    tree = f"({label} {below})"
    drawn = draw(trees(tree)).replace("│", " ").splitlines()[::2]
    expected = tree.replace("(", " ").replace(")", " ").split()
    assert sorted(" ".join(drawn).split()) == sorted(expected)


def test_svg_keeps_markup_and_control_characters_as_text():
    picture = ElementTree.fromstring(draw(trees("(X <b> &amp;)", "(X a\x1b[1m)"), svg=True))
    texts = [element.text for element in picture.findall(".//{*}text")]
    assert texts == ["<b>", "&amp;", "X", "a\\x1b[1m", "X"]


def test_command_draws_the_first_trees_in_the_format_of_its_output(sh, tmp_path):
    assert sh("egi draw -n 1", "(X a b)\n(X c)\n").stdout == " X\n┌┴─┐\na  b\n"
    sh("egi draw -o tree.svg", "(X a b)\n")
    assert ElementTree.parse(tmp_path / "tree.svg").getroot().tag.endswith("svg")


def test_command_refuses_a_tree_too_wide_to_draw(refusal):
    assert "<stdin>:2" in refusal("egi draw", f"(X a)\n(X {'a ' * 600})\n")
