from collections import Counter

from egi_cli.languages.structured import structured
from egi_cli.study.overview import grammar_overview


def test_main_rules_match_the_trees_of_a_known_grammar():
    _, grammar, trees = structured(13, 5)
    nltk_trees = trees.to_nltk()
    overview = grammar_overview(grammar, trees)
    assert (overview.parsed, len(overview.rules)) == (378, 6)
    assert overview.preterminals["C3"] == ["9", "10"]
    for rule in overview.rules:
        uses = [
            (number, tuple(node.leaves()))
            for number, tree in enumerate(nltk_trees)
            for node in tree.subtrees(lambda node: node.height() > 2)
            if (node.label(), tuple(child.label() for child in node)) == (rule.lhs, rule.rhs)
        ]
        assert rule.share == len(dict(uses)) / 378
        strings = Counter(string for _, string in uses)
        assert strings[rule.examples[0]] == max(strings.values())
