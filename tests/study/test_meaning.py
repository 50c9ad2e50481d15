import json
import logging

import numpy as np
import pytest

from benchmarks import planted, published
from benchmarks.planted import plant
from egi_cli import generalisation
from egi_cli.core.coercion import as_corpus, as_meanings
from egi_cli.study.judging.meaning import judge_meaning


@pytest.mark.parametrize(
    ("language", "kinds"),
    [
        *((language, {"compositional"}) for language in planted.COMPOSITIONAL),
        (planted.partly_said, {"partial"}),
        (planted.holistic, {"holistic"}),
        (planted.untrained, {"holistic", "partial"}),
        (planted.unrelated, {"none"}),
    ],
)
@pytest.mark.parametrize(("values", "noise"), [((4, 4), 0), ((4, 4, 4), 0.05)])
def test_planted_languages(language, kinds, values, noise):
    verdict = judge_meaning(*plant(language, 200, values, noise, seed=400))
    assert verdict.kind in kinds
    assert verdict.evidence.leave_one_out == (verdict.evidence.meanings == 16)
    assert [row[0] for row in verdict.table().rows] == [f"a{a}" for a in range(len(values))]
    assert json.loads(json.dumps(verdict.figures(), allow_nan=False))["meaning"] == verdict.kind
    if verdict.kind == "compositional":
        assert verdict.evidence.score > 0.85
    if language is planted.partly_said:
        assert verdict.attributes == ("a0", "a1")[: len(values) - 1]
    if language in (planted.holistic, planted.unrelated):
        assert verdict.evidence.score < 0.1


def test_an_ignored_attribute_does_not_make_a_holistic_language_look_compositional():
    def language(codes, seed):
        return planted.holistic(codes[:, :2], seed)

    verdict = judge_meaning(*plant(language, 300, (4, 4, 30), seed=401))
    assert (verdict.kind, verdict.attributes) == ("holistic", ("a0", "a1"))


def test_the_sentence():
    verdict = judge_meaning(*plant(planted.positional, 200, (4, 4), seed=402))
    assert verdict.sentence == (
        "Compositional: both attributes are read correctly in 100% of unseen combinations"
        " (chance 25%)."
    )


@pytest.mark.parametrize(
    ("messages", "meanings", "kind"),
    [
        (["a"], {"x": [1]}, None),
        (["a", "b"] * 20, {"x": [1, 2] * 20}, None),
        (["a c", "a d", "b c", "b d"], {"x": [1, 1, 2, 2], "y": [1, 2, 1, 2]}, None),
        ([f"a {i}" for i in range(30)], {"x": range(30), "y": range(30)}, None),
        (["a", "b"], np.arange(140).reshape(2, 70), None),
        ([""] * 64, {"x": np.arange(64) % 4, "y": np.arange(64) // 16}, "none"),
    ],
)
def test_too_little_to_tell_and_silence(messages, meanings, kind):
    assert judge_meaning(as_corpus(messages), as_meanings(meanings)).kind == kind
    assert judge_meaning(as_corpus(messages), None).kind is None


def test_it_is_silent_and_repeatable_and_leaves_global_state_alone(caplog, capsys):
    x = np.random.default_rng(0).random((200, 2))
    messages = (x * 3).astype(int)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    with caplog.at_level(logging.DEBUG, "egi_cli.languages"):
        result = generalisation(messages, x)
    assert result.score > 0.95
    assert result == generalisation(messages, x)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    assert not [record for record in caplog.records if "compiling" not in record.message]
    assert capsys.readouterr() == ("", "")


def test_human_languages_of_23_words(shared):
    languages = published.raviv(shared / "corpora/field/raviv_human_languages.csv")
    verdicts = {name: judge_meaning(*language) for name, language in languages.items()}
    assert len(verdicts) == 10
    assert all(verdict.kind for verdict in verdicts.values())
    assert all("Shape" in verdicts[name].attributes for name in ("B4", "B5", "S4", "S5"))
    assert verdicts["B1"].kind == verdicts["S1"].kind == "none"
