import csv
import io
import json
import logging
import math
import random
import re
import sys
from itertools import product
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info

from egi_cli.core.coercion import as_corpus, as_meanings
from egi_cli.core.errors import EgiError
from egi_cli.formats.epochs import SavedEpochs
from egi_cli.study.scoring.language import FIGURES, score
from egi_cli.study.scoring.paths import path_columns

MEANINGS = np.array(list(product(range(5), repeat=3)))
WORDS = np.arange(1, 31).reshape(3, 5, 2)[range(3), MEANINGS].reshape(-1, 6)
NOISE = np.random.default_rng(0).integers(1, 31, WORDS.shape)


def interaction(messages, accuracy=0.5):
    """As EGG logs it: 0 ends a message, and junk follows."""
    ended = np.column_stack([messages, np.zeros(len(messages), int), NOISE[:, 0]])
    fields = {"message": torch.tensor(ended), "labels": torch.tensor(MEANINGS)}
    return SimpleNamespace(**fields, aux={"acc": torch.full((len(messages),), accuracy)})


@pytest.fixture
def egg(monkeypatch):
    """The two classes of EGG that matter here, under their own names."""
    modules = {name: ModuleType(name) for name in ("egg", "egg.core", "egg.core.interaction")}
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    core = modules["egg"].core = modules["egg.core"]
    core.Callback = type("Callback", (), {})
    core.Interaction = type("Interaction", (), {"__module__": "egg.core.interaction"})
    modules["egg.core.interaction"].Interaction = core.Interaction
    return core


def test_words_score_high_and_unrelated_names_low():
    words, names = score(WORDS, MEANINGS), score(NOISE, MEANINGS)
    assert (words["compositionality"], words["topsim"], words["posdis"]) == pytest.approx((1, 1, 1))
    assert words["structure"] > 0.5
    assert names["structure"] < 0.02
    assert names["compositionality"] < 0.1
    assert {type(figure) for figure in words.values()} == {int, float}


def test_counts_by_hand():
    figures = score([[3, 7, 0], [0, 5, 5], [3, 7, 0], [7, 0, 5]], eos=0)
    assert math.isnan(figures.pop("structure"))
    assert list(figures.values()) == [4, 3, 2, 1.25, 1.5, 0.25]


@pytest.mark.parametrize("symbol", [0, 4])
def test_a_silent_or_collapsed_language(symbol):
    figures = score(torch.full((125, 4), symbol), MEANINGS, eos=0, reference=WORDS)
    assert figures["empty_share"] == (symbol == 0)
    assert figures["entropy"] == figures["compositionality"] == 0
    assert all(math.isnan(figures[key]) for key in ("structure", "topsim", "posdis", "similarity"))


def test_a_few_stragglers_do_not_hide_a_collapse():
    assert math.isnan(score([*[[9, 9]] * 2000, *WORDS])["structure"])


def test_it_leaves_a_training_loop_as_it_was(capfd, caplog):
    def state():
        generators = random.getstate(), torch.get_rng_state().tolist()
        legacy = np.random.get_state()[1].tolist()  # noqa: NPY002
        level = logging.getLogger("egi_cli").level
        return generators, legacy, torch.get_num_threads(), threadpool_info(), level

    soft = torch.nn.functional.one_hot(torch.tensor(WORDS)).float().requires_grad_()
    expected = score(WORDS, MEANINGS)
    caplog.set_level(logging.DEBUG, "egi_cli")
    before = state()
    assert score((5 * soft).softmax(-1), torch.tensor(MEANINGS), eos=0) == expected
    assert state() == before
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")


def test_bad_input_is_refused_and_a_limit_costs_one_figure():
    with pytest.raises(EgiError, match="124 meanings"):
        score(WORDS, MEANINGS[1:])
    with pytest.raises(EgiError, match="no messages"):
        score([])
    figures = score(np.tile(NOISE[:12], 100), MEANINGS[:12])
    assert math.isnan(figures["compositionality"])
    assert not math.isnan(figures["topsim"])


def test_the_callback_of_the_manual(egg, capsys):
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text()
    code, names = re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], {}
    exec(code, names)
    names["LanguageScores"]().on_validation_end(0.1, interaction(WORDS), 7)
    logged = json.loads(capsys.readouterr().out)
    assert logged == {"epoch": 7, "accuracy": 0.5, **score(WORDS, MEANINGS)}


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("a/b/interactions/train/epoch_5/interaction_gpu0", ["a/b", "train", 5]),
        ("/a/validation/epoch_0.txt", ["/a", "validation", 0]),
        ("interactions/test/epoch_2/interaction_gpu1", [".", "test", 2, 1]),
        ("a/epoch-12.csv.gz", ["a", 12]),
        ("a/epoch_1/seed_2.txt", []),
        ("a/epoch_0.5.txt", []),
    ],
)
def test_what_a_path_says(path, place):
    assert list(path_columns([path], None, ())[0].values()) == [path, *place]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("(?P<x>z)", "not found"),
        (r"(\d)", "names no"),
        ("(?P<topsim>a)", "taken"),
        ("(", "regular"),
    ],
)
def test_bad_fields_are_refused(fields, problem):
    with pytest.raises(EgiError, match=problem):
        path_columns(["a1"], fields, FIGURES)


def test_from_the_folders_of_egg_to_a_contrast(egg, sh, tmp_path):
    for vocab, seed, epoch in product((8, 30), (0, 1), (2, 10)):
        folder = tmp_path / f"V{vocab}-s{seed}/interactions/validation/epoch_{epoch}"
        folder.mkdir(parents=True)
        saved = egg.Interaction()
        messages = WORDS * 0 if epoch == 2 else WORDS + seed if vocab == 30 else NOISE + seed
        vars(saved).update(vars(interaction(messages, accuracy=epoch / 16)))
        torch.save(saved, folder / "interaction_gpu0")
    damaged = tmp_path / "V8-s0/interactions/validation/epoch_2/interaction_gpu0"
    damaged.write_bytes(damaged.read_bytes()[:500])
    before = set(tmp_path.rglob("*"))

    done = sh(
        r"egi score V*/interactions --fields 'V(?P<vocab>\d+)-s(?P<seed>\d+)' --format csv"
        f" --reference V30-s0/interactions/validation/epoch_10/{damaged.name}",
        status=1,
    )
    assert f"error: {damaged.relative_to(tmp_path)}:" in done.stderr
    assert done.stderr.count("read 125 rows") == 1
    assert set(tmp_path.rglob("*")) == before
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert list(rows[0]) == [
        "name",
        "run",
        "split",
        "epoch",
        "vocab",
        "seed",
        *FIGURES,
        "signature",
    ]
    assert [row["epoch"] for row in rows] == ["2", "10", "2", "10", "10", "2", "10"]
    assert (rows[0]["structure"], rows[0]["empty_share"], rows[3]["run"]) == ("", "1.0", "V30-s1")
    expected = score(interaction(WORDS + 1, 0.625), reference=interaction(WORDS))
    assert {key: float(rows[3][key]) for key in FIGURES} == expected
    assert expected["similarity"] == pytest.approx(1)

    summarize = "egi summarize --by vocab --over epoch -m compositionality --format json"
    contrast = json.loads(sh(summarize, done.stdout).stdout.splitlines()[-1])
    assert (contrast["runs"], contrast["epoch"], contrast["difference"] > 0.9) == (2, 10, True)


def test_tables_pipes_and_files_of_meanings(sh, refusal, tmp_path):
    np.savetxt(tmp_path / "m.csv", MEANINGS, "%d", ",", header="a,b,c", comments="")
    np.savetxt(tmp_path / "words.txt", WORDS, "%d")
    sh("paste -d, <(echo said; cat words.txt) m.csv > all.csv; mkdir nothing")
    piped = json.loads(sh("egi score --meanings m.csv --format json < words.txt").stdout)
    table = json.loads(sh("egi score all.csv --column said --meanings a-c --format json").stdout)
    assert {key: piped[key] for key in FIGURES if key in piped} == score(WORDS, MEANINGS)
    assert table["compositionality"] == piped["compositionality"] == 1
    assert "125 meanings" in refusal("head -9 words.txt | egi score --meanings m.csv")
    assert "holds no interactions" in refusal("egi score nothing")
    assert "overwritten" in refusal("egi score words.txt -o words.txt", status=2)


def test_the_epochs_of_a_game(sh, tmp_path):
    (tmp_path / "run").mkdir()
    for epoch, messages in enumerate((NOISE, WORDS)):
        language = as_corpus(messages), as_meanings(MEANINGS)
        SavedEpochs.of_run(tmp_path / "run").write(epoch, *language, accuracy=0.25 + epoch / 2)
    header, *lines = (line.split() for line in sh("egi score run").stdout.splitlines())
    first, last = (dict(zip(header, line, strict=True)) for line in lines)
    assert (first["run"], first["epoch"], first["accuracy"]) == ("run", "0", "0.250")
    assert (last["epoch"], last["accuracy"], last["compositionality"]) == ("1", "0.750", "1.000")
