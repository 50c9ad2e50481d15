import numpy as np
import pytest

from benchmarks import planted, published
from benchmarks.planted import cells, plant
from egi_cli import lexicon, translate, unsegment
from egi_cli.core.errors import EgiError


def accuracy(found, unseen):
    return unseen.share_of(translate(found, unseen.corpus))


@pytest.mark.parametrize("language", planted.COMPOSITIONAL)
@pytest.mark.parametrize(("size", "values"), [(600, (5,) * 4), (100, (4,) * 3), (200, (3,) * 12)])
def test_a_planted_lexicon_is_found_and_translates_new_combinations(language, size, values):
    seen, unseen = plant(language, size, values, seed=100).hold_out()
    found = lexicon(*seen)
    assert [e.meaning for e in found.entries] == [
        {f"a{a}": f"v{v}"} for a, count in enumerate(values) for v in range(count)
    ]
    assert all(e.reliable and e.count == e.occasions for e in found.entries)
    assert accuracy(found, unseen) >= 0.98
    said = translate(found, meanings=unseen.meanings)
    if language is planted.case_marked:
        assert found.order()[0] == "free"
        assert list(map(sorted, said)) == list(map(sorted, unseen.corpus))
    else:
        assert (found.order()[0], said) == ("fixed", unseen.corpus)
    assert unsegment(found.alignment.words) == seen.corpus


@pytest.mark.parametrize("language", planted.COMPOSITIONAL)
def test_one_symbol_in_twenty_is_corrupted(language):
    seen, unseen = plant(language, noise=0.05, seed=101).hold_out()
    found, clean = lexicon(*seen), lexicon(*plant(language, seed=101))
    assert accuracy(found, unseen) >= 0.9
    assert accuracy(clean, unseen) >= 0.9
    assert [e[:2] for e in found.entries if e.count > 0.1 * e.occasions and e.reliable] == [
        e[:2] for e in clean.entries
    ]


@pytest.mark.parametrize(
    ("language", "entries", "spoken"),
    [
        (planted.with_defaults, 17, True),
        (planted.with_repeats, 20, False),
        (planted.redundant, 0, False),
    ],
)
def test_values_that_go_unsaid_or_are_said_twice(language, entries, spoken):
    seen, unseen = plant(language, 600, seed=102).hold_out()
    found = lexicon(*seen)
    assert all(len(e.meaning) == 1 for e in found.entries)
    assert not entries or len(found.entries) == entries
    assert accuracy(found, unseen) >= 0.98
    assert not spoken or translate(found, meanings=unseen.meanings) == unseen.corpus


def test_attributes_that_are_never_said_get_no_entries_and_stay_empty():
    seen, unseen = plant(planted.partly_said, 600, seed=103).hold_out()
    found = lexicon(*seen)
    assert {name for e in found.entries for name in e.meaning} == {"a0", "a1"}
    read = cells(translate(found, unseen.corpus))
    assert (read[:, :2] == cells(unseen.meanings)[:, :2]).all()
    assert (read[:, 2:] == "").all()


def test_synonyms_fused_meanings_strays_and_absent_attributes():
    rng = np.random.default_rng(0)
    messages, rows = [], []
    for colour, shape in rng.integers(3, size=(400, 2)).tolist():
        words = [["r", "g", ""][colour], ["o", "x x", rng.choice(["t", "v w"])][shape]]
        words = ["k"] if (colour, shape) == (0, 0) else words
        words.insert(rng.integers(3), rng.choice(["", "", "1", "2", "3"]))
        messages.append(" ".join(words))
        rows.append({"colour": ["red", "green", None][colour], "shape": "OXT"[shape]})
    found = lexicon(messages, rows)
    assert {(" ".join(e.form), *e.meaning.values()) for e in found.entries} == {
        ("r", "red"),
        ("g", "green"),
        ("o", "O"),
        ("x x", "X"),
        ("t", "T"),
        ("v w", "T"),
        ("k", "red", "O"),
    }
    assert {symbol for symbol, count in found.strays.items() if count} == set("123")
    assert cells(translate(found, ["2 k", "o", "g ? 1"])).tolist() == [
        ["red", "O"],
        ["", "O"],
        ["green", ""],
    ]
    wanted = {"shape": ["O", "O", "star"], "colour": ["red", None, "red"]}
    assert list(translate(found, meanings=wanted)) == [("k",), ("o",), ("<empty>",)]


@pytest.mark.parametrize("copies", [1, 3])
def test_a_holistic_language_has_an_entry_for_each_message(copies):
    def long(codes, seed):
        return np.hstack([planted.holistic(codes, seed + i) for i in range(copies)]).tolist()

    seen, unseen = plant(long, 1500, (4, 4, 4), seed=104).hold_out()
    found = lexicon(*seen)
    assert {e.form for e in found.entries} == set(seen.corpus)
    assert all(e.reliable for e in found.entries)
    assert accuracy(found, seen) == 1
    assert translate(found, meanings=seen.meanings) == seen.corpus
    assert accuracy(found, unseen) <= 0.25


@pytest.mark.parametrize("language", [*planted.COMPOSITIONAL, planted.holistic])
@pytest.mark.parametrize("size", [25, 300])
def test_shuffled_meanings_give_no_reliable_entry(language, size):
    found = lexicon(*plant(language, size, (4, 4, 4), seed=105).shuffled())
    assert not any(entry.reliable for entry in found.entries)


def test_pairs_past_the_sample_are_aligned_too(monkeypatch):
    monkeypatch.setattr("egi_cli.languages.lexicon.learning._SAMPLE", 150)
    found = lexicon(*plant(planted.concatenated, 1000, seed=106))
    assert (len(found.entries), sum(e.count for e in found.entries)) == (20, 4000)


def test_continuous_attributes_are_cut_into_ranges():
    x = np.random.default_rng(0).permutation(np.linspace(0.001, 0.999, 400))
    messages = [f"x{int(4 * value)} {row % 3}" for row, value in enumerate(x)]
    found = lexicon(messages, {"x": x, "n": np.arange(400) % 3})
    assert [e.meaning["x"] for e in found.entries[:4]] == [
        "..0.25",
        "0.25..0.5",
        "0.5..0.75",
        "0.75..",
    ]
    said = translate(found, meanings={"x": [0.3, 7, "..0.25"], "n": [0, 1, 2]})
    assert list(said) == [("x1", "0"), ("x3", "1"), ("x0", "2")]


@pytest.mark.parametrize(
    ("messages", "meanings"),
    [
        (["a"], {"x": ["1"]}),
        (["a", "a", "a"], {"x": [1, 2, 3], "y": [1, 1, 2]}),
        (["a b", "c"], {"x": [None, None]}),
        (["", "a", ""], {"x": [None, 1, None], "y": [5, 5, 5]}),
        ([["a"] * 512, ["b"] * 512, ["a", "b"] * 256], {"x": [1, 2, 3]}),
    ],
)
def test_degenerate_languages_are_learnt_and_translated(messages, meanings):
    found = lexicon(messages, meanings)
    assert not any(entry.reliable for entry in found.entries)
    assert (
        len(translate(found, messages)) == len(translate(found, meanings=meanings)) == len(messages)
    )


def test_refusals():
    with pytest.raises(EgiError, match="2 messages but 1 meanings"):
        lexicon(["a", "b"], {"x": [1]})
    with pytest.raises(EgiError, match="63 attributes"):
        lexicon(["a", "b"], np.arange(126).reshape(2, 63))
    with pytest.raises(EgiError, match="513 symbols"):
        lexicon([["a"] * 513], {"x": [1]})
    with pytest.raises(EgiError, match="have no 'x'"):
        translate(lexicon(["a", "b"], {"x": [1, 2]}), meanings={"y": [1]})


def test_a_constant_attribute_needs_no_form_and_is_given_back():
    corpus, meanings = plant(planted.concatenated, 200, (4, 4), seed=107)
    found = lexicon(
        corpus, {"a0": cells(meanings)[:, 0], "a1": cells(meanings)[:, 1], "run": ["x"] * 200}
    )
    assert len(found.entries) == 8
    assert set(cells(translate(found, corpus))[:, 2]) == {"x"}


def test_the_stems_of_a_human_language(shared):
    corpus, meanings = published.raviv(shared / "corpora/field/raviv_human_languages.csv")["B5"]
    shapes = [e for e in lexicon(corpus, meanings).entries if "Shape" in e.meaning]
    assert [("".join(e.form), e.meaning, e.reliable) for e in shapes] == [
        (stem, {"Shape": shape}, True)
        for stem, shape in zip(["fest", "tup", "guas", "was"], "1234", strict=True)
    ]


def test_csars_benchmark(shared):
    instances = published.csar(
        shared / "corpora/lexicon/csar-procedural.jsonl.gz", slice(1, None, 16)
    )
    assert np.mean([each.f1(lexicon(each.corpus, each.meanings)) for each in instances]) > 0.9
