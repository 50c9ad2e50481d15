"""Files saved in the first version of their formats. Never regenerate these files."""

import shutil
from pathlib import Path

import nltk

from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.messages import read_messages
from egi_cli.formats.runs import RunFolder
from egi_cli.formats.treebank import format_trees, read_treebank
from egi_cli.game.extraction import extract
from egi_cli.game.run import read_settings, train_game
from egi_cli.game.settings import Stopping
from egi_cli.parsers.diora.decoding import parse_with
from egi_cli.parsers.diora.storage import load_diora

SAVED = Path(__file__).parent / "version-1"


def test_a_run_speaks_as_it_did_and_trains_on(tmp_path):
    run = shutil.copytree(SAVED / "run", tmp_path / "run")
    assert extract(run)[0] == read_messages(SAVED / "messages.txt")
    settings = read_settings(RunFolder(run), "game")
    assert train_game(run, settings, Stopping(patience=99, max_steps=81)).steps == 81


def test_a_diora_model_parses_as_it_did():
    trees = parse_with(load_diora(SAVED / "diora.pt"), read_treebank(SAVED / "diora.trees").corpus)
    assert "".join(format_trees(trees)) == (SAVED / "diora.trees").read_text()


def test_a_grammar_and_its_treebank_with_escaped_symbols():
    trees = read_treebank(SAVED / "labelled.trees")
    assert list(trees.corpus) == [("(", "a"), ("'\"", "%28", "猫\\")]
    rules = [rule for tree in trees.to_nltk() for rule in tree.productions()]
    expected = nltk.induce_pcfg(nltk.Nonterminal("TOP"), rules).productions()
    assert set(read_grammar(SAVED / "grammar.pcfg").to_nltk().productions()) == set(expected)
