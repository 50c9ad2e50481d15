import csv
import json
import shutil
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from benchmarks import languages, planted
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.formats.drawing import draw
from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.meanings import read_meanings
from egi_cli.formats.messages import read_messages, write_messages
from egi_cli.languages.baselines import BASELINES
from egi_cli.languages.structured import structured
from egi_cli.parsers.branching import parse_branching
from egi_cli.study import analysis
from egi_cli.study.running import methods, steps
from egi_cli.study.settings import StudySettings

DATA = Path(__file__).parents[2] / "data"
QUICK = StudySettings(replicates=2, search="paper", effort=0.01)
QUICKLY = "--replicates 2 --search paper --effort 0.01"
analyze = partial(analysis.analyze, settings=QUICK)
HOSTILE = ["<b>", "$x$", "[red]", "=1+1", "</svg><script>", "\x1b[31m"]


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.links, self.text, self.commands = [], [], "", []
        self.feed((folder / "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data
        if data.startswith("egi ") and self.tags[-1] == "pre":
            self.commands += data.splitlines()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.fixture
def inductions(monkeypatch):
    """The treebanks that get labelled during a test."""
    calls, label_bmm = [], methods.label_bmm
    monkeypatch.setattr(methods, "label_bmm", lambda t, **k: calls.append(t) or label_bmm(t, **k))
    return calls


def test_files_agree_with_each_other(study):
    (summary,) = json.loads((study.folder / "summary.json").read_text())
    assert summary["beats"][:2] == ["random", "shuffled"]
    assert summary["baselines"]["positional"]["saved"] > 0  # two replicates are too few to be sure
    with (study.folder / "results.csv").open() as table:
        rows = list(csv.DictReader(table))
    grammars = sorted(study.folder.rglob("*.pcfg"))
    assert sorted(study.folder / row["grammar"] for row in rows) == grammars
    for kind in BASELINES:
        counted = [row for row in rows if (row["baseline"], row["cheapest"]) == (kind, "1")]
        scores = [float(row["total_dl"]) / 340 for row in counted]
        assert scores == summary["baselines"][kind]["replicates"]
        assert len(scores) == 3
    own = [
        float(row["bits_per_message"])
        for row in rows
        if not row["baseline"] and "/sent/" not in row["name"]
    ]
    assert summary["bits_per_message"] == min(own)


def test_the_report_stands_alone(study):
    page = Page(study.folder)
    assert page.tags.count("img") == len(list(study.folder.glob("figures/*/*.pdf"))) == 4
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert study.summary()[0]["verdict"] in page.text
    assert draw(read_grammar(study.folder / "runs/language/sent/induced.pcfg")) in page.text


def test_the_reports_commands_make_the_same_files(study, sh, tmp_path):
    folder = study.folder / "runs/language"
    shutil.copy(folder / "messages.txt", tmp_path)
    (tmp_path / "markov-2").mkdir()
    (tmp_path / "sent").mkdir()
    shutil.copy(folder / "sent/induction.txt", tmp_path / "sent")
    commands = Page(study.folder).commands
    chosen = [c for c in commands if c.split()[-1].startswith(("ccl.", "markov-2/", "sent/finite"))]
    sh(" && ".join([commands[0], *chosen]))
    assert len(contents(tmp_path)) == 13
    assert contents(tmp_path).items() <= contents(folder).items()


def test_results_do_not_depend_on_the_jobs(study, language, tmp_path):
    analyze(language, tmp_path, settings=study.settings, jobs=3)
    assert contents(tmp_path) == contents(study.folder)


def test_a_second_run_does_only_what_is_missing_or_damaged(study, language, tmp_path, inductions):
    shutil.copytree(study.folder, tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "runs/language/markov-3")
    (tmp_path / "runs/language/ccl.pcfg").write_text("TOP -> 'a' [1.0]\n")
    (tmp_path / "runs/language/flat.json").write_text("{")
    analyze(language, tmp_path, settings=study.settings)
    assert len(inductions) == 2
    assert contents(tmp_path) == contents(study.folder)


@pytest.mark.parametrize("change", [{"search": "best"}, {"seed": 1}, {"cap": 9}, "messages"])
def test_nothing_stale_is_reused(tmp_path, change):
    corpus, settings = structured(6, 5).messages, QUICK
    analyze(corpus, tmp_path / "old")
    if change == "messages":
        corpus = structured(6, 10).messages
    else:
        settings = replace(settings, **change)
    for folder in ("old", "new"):
        analyze(corpus, tmp_path / folder, settings=settings)
    assert contents(tmp_path / "new").items() <= contents(tmp_path / "old").items()


def test_equal_trees_are_labelled_once(tmp_path, inductions):
    study = analyze(Corpus.from_messages(["a b", "b a", "a a", "b"]), tmp_path)
    assert len(inductions) == 1
    assert list(study.summary()[0]["trees"]) == ["flat", "left", "right", "ccl"]


def test_meanings_stay_with_their_messages_and_extensions_are_reported(language, tmp_path):
    corpus = language.take([*range(0, 378, 7), *range(378)])
    columns = {"text": map("".join, corpus), "<i>": [m[0] for m in corpus]}
    spelt = Corpus.from_messages([[f"{s}{c}" for s in m for c in "ab"] for m in corpus])
    settings = replace(QUICK, cap=200, refine=True, segment=True)
    study = analyze(spelt, tmp_path, settings=settings, meanings=Meanings.from_columns(columns))
    for part in ("induction", "held-out"):
        meanings = read_meanings(tmp_path / f"runs/language/{part}.meanings.csv")
        texts = [meanings.values[0][code] for code in meanings.codes[:, 0]]
        messages = read_messages(tmp_path / f"runs/language/{part}.txt")
        assert texts == ["".join(s[:-1] for s in m[::2]) for m in messages]
    (summary,) = study.summary()
    assert summary["refined"]["held_out_coverage"] == 1
    assert summary["words"]["inventory"] < 26
    assert "<i>" in {finding["attribute"] for finding in summary["meanings"]["findings"]}
    text = Page(tmp_path).text
    assert all(title in text for title in ("refined to predict", "grammar over words mean"))
    assert summary["meanings"]["over"] == "words"
    assert any("_" in word for e in study.languages[0].lexicon.entries for word in e.form)
    assert "sample of 200" in summary["caveats"][-1]


def test_bad_input_is_refused_before_anything_is_written(language, tmp_path):
    with pytest.raises(EgiError, match=r"378.*\b2\b|\b2\b.*378"):
        analyze(language, tmp_path, meanings=Meanings.from_columns({"a": "xy"}))
    with pytest.raises(EgiError, match=r"message 2.*--truncate 512"):
        analyze({"a": language, "b": Corpus.from_messages(["a", "a " * 513])}, tmp_path)
    assert not list(tmp_path.iterdir())


def test_command_keeps_hostile_symbols_and_names_as_text(sh, tmp_path):
    messages = [[HOSTILE[int(s)] for s in message] for message in structured(6, 5).messages]
    write_messages(Corpus.from_messages(messages), tmp_path / "=<u>[red].txt")
    printed = sh(f"egi analyze '=<u>[red].txt' {QUICKLY} --out study").stdout
    page = Page(tmp_path / "study")
    for text in (printed, page.text):
        assert all(symbol in text for symbol in [*HOSTILE[:4], "=<u>[red]"])
        assert "\x1b" not in text
        assert "too few distinct messages" in text
    assert not {"b", "u", "script"} & set(page.tags)
    with (tmp_path / "study/results.csv").open() as table:
        assert not any(cell.startswith("=") for row in csv.reader(table) for cell in row)


def test_command_takes_a_collapsed_language_from_a_pipe(sh):
    printed = sh(f"egi analyze - {QUICKLY} --out study --format json", "5 5 5\n" * 100).stdout
    summary = json.loads(printed)
    assert (summary["beats"], summary["collapsed"]) == ([], True)
    assert (summary["syntax"], summary["structure"], summary["meaning"]) == (None, None, None)
    assert "collapsed" in summary["verdict"]


def test_command_groups_files_of_the_same_name(sh, refusal, tmp_path):
    for seed in (0, 1):
        (tmp_path / f"a{seed}").mkdir()
        write_messages(structured(13, 3, count=60, seed=seed).messages, tmp_path / f"a{seed}/m.txt")
    printed = sh(f"egi analyze a?/m.txt --group a {QUICKLY} --out study").stdout
    assert "a: 2 runs" in printed
    summary = json.loads((tmp_path / "study/summary.json").read_text())
    assert [language["name"] for language in summary] == ["a0/m", "a1/m"]
    again = sh("egi summarize study/results.csv --format csv").stdout
    assert again == (tmp_path / "study/group-statistics.csv").read_text()
    assert "twice" in refusal("egi analyze a0/m.txt ./a0/m.txt --out study")
    sh("mkdir study/runs/m && cp a0/m.txt study/runs/m/")
    assert "overwrite" in refusal("egi analyze study/runs/m/m.txt --out study")


def test_two_studies_cannot_share_a_folder(tmp_path):
    def start_another(*_):
        with pytest.raises(EgiError, match="another `egi analyze`"):
            analyze(["b a", "a"], tmp_path)
        refusals.append(True)

    refusals = []
    analyze(["a b", "b"], tmp_path, progress=start_another)
    assert refusals
    assert (tmp_path / "runs/language/messages.txt").read_text() == "a b\nb\n"


@pytest.mark.parametrize(
    "name", ["results.csv", "figures/groups.pdf", "runs/language/messages.txt"]
)
def test_files_that_are_not_the_studys_own_stay(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(EgiError, match="not from an earlier study"):
        analyze(["a b", "b"], tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_study_of_format_1_resumes_and_an_edited_file_stays(tmp_path, inductions):
    analyze(["a b", "b"], tmp_path)
    (tmp_path / ".egi-study.json").unlink()
    analyze(["a b", "b"], tmp_path)
    assert len(inductions) == 1
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(EgiError, match="was changed"):
        analyze(["a b", "b"], tmp_path)


def test_command_reads_what_convert_reads_with_its_meanings(sh, tmp_path):
    (tmp_path / "run.csv").write_text('message,size\n"3,7",big\n,small\n"2,7",big\n')
    (tmp_path / "plain.txt").write_text("3 7\n2\n")
    printed = sh(f"egi analyze run.csv plain.txt {QUICKLY} --out study --format json").stdout
    assert ["meanings" in json.loads(line) for line in printed.splitlines()] == [True, False]
    assert (tmp_path / "study/runs/run/messages.txt").read_text() == "3 7\n<empty>\n2 7\n"


def test_changed_code_is_run_again(tmp_path, inductions, monkeypatch):
    analyze(["a b", "b"], tmp_path)
    monkeypatch.setattr(steps, "code_digest", lambda: "edited")
    analyze(["a b", "b"], tmp_path)
    assert len(inductions) == 2


def test_command_finds_recursion_with_a_control_and_trees(sh, refusal):
    """The control is the same messages, shuffled."""
    messages = DATA / "arithmetic.txt"
    sh(f"head -300 {messages} > m.txt && egi baseline shuffled m.txt > control.txt")
    sh(f"egi parse-pcfg {DATA}/arithmetic.pcfg m.txt > true.trees")
    options = f"{QUICKLY} --effort 0.1 --trees true.trees --out study"
    summary = json.loads(
        sh(f"egi analyze m.txt --control control.txt {options} --format json").stdout
    )
    assert (summary["syntax"], summary["hierarchy"]) == ("recursion", True)
    assert not summary["control"]["hierarchy"]
    assert "which the control lacks" in summary["verdict"]
    assert summary["given_trees"]["f1"] > 0.9
    assert "true.trees:1: this tree is over none" in refusal(f"egi analyze control.txt {options}")


def test_a_code_of_all_possible_strings_is_compositional(tmp_path):
    codes = np.array(list(product(range(4), repeat=3)))
    meanings = dict(zip("abc", codes.T.tolist(), strict=True))
    (bare,) = analyze(codes, tmp_path / "bare").summary()
    assert "compositional code" in bare["caveats"][0]
    study = analyze(codes, tmp_path, meanings=meanings, control=planted.untrained(codes, 0))
    (summary,) = study.summary()
    assert (summary["meaning"], summary["syntax"]) == ("compositional", "none")
    assert summary["verdict"].startswith("Compositional: all 3 attributes")
    assert "more compositionality" in summary["verdict"]
    assert study.results[0]["compositionality"] == study.results[0]["posdis"] == pytest.approx(1)
    assert "a=0" in Page(tmp_path).text


def test_an_untrained_senders_structure_is_no_sign_of_learning(tmp_path):
    (summary,) = analyze(languages.untrained(300, 0), tmp_path).summary()
    assert not summary["hierarchy"]
    assert any("no sign of learning" in caveat for caveat in summary["caveats"])


def test_padding_is_not_dependence(tmp_path):
    corpus = languages.padded(300, 0)
    (summary,) = analyze(corpus, tmp_path, trees=parse_branching(corpus, "left")).summary()
    assert (summary["padding"], summary["syntax"], summary["beats"]) == (["pad"], "none", [])


def test_very_long_messages_are_cut_and_it_says_so(tmp_path):
    corpus = Corpus.from_messages(np.random.default_rng(0).integers(3, size=(4, 400)))
    (summary,) = analyze(corpus, tmp_path, trees=parse_branching(corpus, "left")).summary()
    assert "first 64 symbols" in summary["caveats"][-1]
    assert read_messages(tmp_path / "runs/language/sent/induction.txt").lengths.max() == 64


def test_epochs_sort_naturally_and_give_curves_and_contrasts(tmp_path):
    """The first epoch has collapsed, which is cheap to describe but has no structure."""
    kinds = {"a": planted.concatenated, "b": planted.holistic}
    runs = {
        f"{group}-s{seed}-e{epoch}": planted.plant(kinds[group], 30, (4, 4), seed=seed)
        for group, seed, epoch in product(kinds, (0, 1), (10, 5))
    }
    corpora = {n: run.corpus if "e10" in n else ["1 1"] * 30 for n, run in runs.items()}
    meanings = {name: run.meanings for name, run in runs.items()}
    study = analyze(corpora, tmp_path, meanings=meanings, groups={n: n[0] for n in runs})
    assert [s["structure"] is None for s in study.summary()] == [False, True] * 4
    text = Page(tmp_path).text
    assert text.index("a-s0-e5") < text.index("a-s0-e10")
    (contrast,) = (c for c in study.contrasts.contrasts if c.measure == "compositionality")
    assert (contrast.group, contrast.step, contrast.difference < -0.5) == ("b", 10, True)
    assert {statistic.runs for statistic in study.statistics if statistic.measure == "gdl"} == {2}
    assert (tmp_path / "figures/groups/compositionality.pdf").exists()
    assert "curve,a" in (tmp_path / "group-contrasts.csv").read_text()
