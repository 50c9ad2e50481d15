import gzip
import json
import logging
import pickle
import sys
import types
import zipfile

import numpy as np
import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats.foreign.conversion import convert

PADDED = np.array([[3, 2, 0, 1], [0, 0, 0, 0], [1, 1, 2, 3]])
ONE_HOT = np.eye(4, dtype=np.float32)[PADDED]
LABELS = np.array([[5, 6], [7, 8], [9, 6]])
EXPECTED = Corpus.from_messages(["3 2", "1 1 2 3"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.fixture
def run(path):
    def run(text, **options):
        path.write_text(text)
        return convert(path, **options)

    return run


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def rows(meanings):
    return [[meanings.values[a][code] for a, code in enumerate(row)] for row in meanings.codes]


def write(save, path, *arrays, **named):
    with path.open("wb") as file:
        save(file, *arrays, **named)


@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("3 2 0 1\n0\n1 1 2 3\n", {}),
        ("Run 3\n\n3,2,0,1\n0,0,0,0\n1,1,2,3\n", {"header": True}),
        ("9 3 2 0 1\n9 0 0 0 0\n9 1 1 2 3\n", {"column": "2-"}),
        ('id,Message\n1,"3,2,0,1"\n2,\n3,"1,1,2,3"\n', {}),
        ("id;text\n1;3,2,0\n2;0\n3;1,1,2,3\n", {"column": "TEXT"}),
        ("id\ttext\n1\t3 2\n3\t1 1 2 3\n", {"column": "2"}),
        ('Report,\nmade,today\n\nid,text\n1,"[3, 2]"\n3,"[1, 1, 2, 3]"\n', {"column": "text"}),
        (',text\n0,"tensor([3, 2])"\n1,"tensor([1, 1,\n  2, 3])"\n', {}),
        (",0,1,2,3\n0,3,2,,\n1,1,1,2.0,3.0\n", {}),
        (",0,1,2,3\n0,3,2,,\n1,1,1,2.0,3.0\n", {"column": "0-3"}),
        ("0,1,2,3\n3,2,0,0\n1,1,2,3\n", {"header": True}),
        ("label,s1,s10,s2,s3\n9,3,,2,\n9,1,3,1,2\n", {}),
        ("a,b,c,d,e\n9,3,2,0,0\n9,1,1,2,3\n", {"column": ["b", "c-d,5"]}),
        ("red,3 2\nblue,1 1 2 3\n", {"column": "2"}),
        ("word\n320\n1123\n", {"chars": True, "header": True}),
        ('message\n"3,2"\n""\n"[1, 1,\n 2, 3]"\n', {}),
        ("message\n3,2\nmessage\n1,1,2,3\n", {}),
        ("id,message\n1,3 2\nid,message\n2,1 1 2 3\n", {}),
        ("Run 3,,,\n,,,\n3,2,0,1\n1,1,2,3\n", {"header": True}),
        ("3,2,,\n,,,\n1,1,2,3\n", {}),
        ("[[3 2 0 1]\n [0 0 0 0]\n [1 1\n  2 3]]\n", {}),
        ("tensor([[3, 2, 0, 1],\n        [1, 1, 2, 3]], device='cuda:0')\n", {}),
        ("[9, 3, 2, 0, 0]\n[9, 1, 1, 2, 3]\n", {"column": "2-"}),
        ("start\nep 1 sent [3, 2] ok\nep 2 sent [1, 1, 2, 3] ok\n", {"pattern": r"sent (\[.*\])"}),
        ("3 2\n\n1 1 2 3\n", {"pattern": ".*"}),
        ("n,s\nb,3\na,1\na,1\nb,2\na,2\na,3\n", {"group_by": "n"}),
        ("[[[5, 6], [3, 2]], [[7, 8], [1, 1, 2, 3]]]", {"column": "2"}),
        ('{"tree": [3, 2]}\n{"tree": [[1, 1], [2, 3]]}\n', {}),
        ("[[3, 2, 0], [], [1, 1, 2.0, 3]]", {}),
        (json.dumps(PADDED.tolist(), indent=2), {}),
        (json.dumps(ONE_HOT.tolist()), {}),
        ('["3 2", "1 1 2 3"]', {}),
        ('["3", "2"]\n["1", "1", "2", "3"]\n', {}),
        ('{"m": [3, 2]}\n\n{"m": null}\n{"m": [1, 1, 2, 3], "x": 0}\n', {"column": "m"}),
        ('{"acc": 0.9, "messages": ["3,2,0", "1,1,2,3,0"]}', {}),
        (
            '{"log": [{"out": {"m": [3, 2]}}, {"out": {"m": [1, 1, 2, 3]}}]}',
            {"column": "log.out.m"},
        ),
        ('{"message": {"0": [3, 2], "1": [1, 1, 2, 3]}}', {}),
        ("(S (A 3) (B 2))\n(S (A 1 1) 2 3)\n", {}),
    ],
)
def test_text_formats(path, text, options, gzipped):
    path.write_bytes(gzip.compress(text.encode()) if gzipped else text.encode())
    assert convert(path, eos=0, drop_empty=True, **options).corpus == EXPECTED


@pytest.mark.parametrize(
    ("array", "options"),
    [
        (PADDED, {}),
        (PADDED.astype(">i2"), {}),
        (np.asfortranarray(PADDED, dtype=np.float16), {}),
        (PADDED[:, :, None], {}),
        (ONE_HOT, {}),
        (
            ONE_HOT.astype(bool)
            & (PADDED > 0)[:, :, None]
            & (np.arange(4) < [[2], [0], [4]])[..., None],
            {},
        ),
        (0.6 * ONE_HOT + 0.1, {}),
        (np.where(PADDED == 0, np.nan, PADDED), {"eos": "nan"}),
        (np.hstack([LABELS / 7, PADDED]), {"column": "3-6"}),
        (PADDED.astype(str), {}),
        (np.array(["3 2", "1 1 2 3"]), {}),
    ],
)
def test_arrays(path, array, options):
    write(np.save, path, array)
    assert convert(path, drop_empty=True, **{"eos": 0} | options).corpus == EXPECTED


def test_an_archive_gives_aligned_meanings(path):
    write(np.savez, path, x=PADDED, y=LABELS, z=np.eye(3)[:, None])
    corpus, meanings = convert(path, column="x", meanings=["y:2", "z"], eos=0, drop_empty=True)
    assert (corpus, meanings.attributes, rows(meanings)) == (
        EXPECTED,
        ("y", "z"),
        [["6", "0"], ["6", "2"]],
    )


def test_tensors(path, torch):
    tensor = torch.tensor(PADDED)
    one_hot = torch.tensor(ONE_HOT, requires_grad=True).bfloat16()
    ragged = [tensor[0, :2], tensor[2]]
    for saved in (
        tensor,
        one_hot,
        {"messages": tensor, "epoch": 3},
        ragged,
        [tensor[:2], tensor[2:]],
    ):
        torch.save(saved, path)
        assert convert(path, eos=0, drop_empty=True).corpus == EXPECTED
        assert convert(saved, eos=0, drop_empty=True).corpus == EXPECTED


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("message", [PADDED, ONE_HOT])
def test_egg_files_need_no_egg(path, torch, monkeypatch, message, zipped):
    module = types.ModuleType("egg.core.interaction")
    module.Interaction = type("Interaction", (), {"__module__": module.__name__})
    interaction = module.Interaction()
    fields = {"message": torch.tensor(message), "labels": torch.tensor(LABELS), "aux_input": None}
    vars(interaction).update(fields)
    with monkeypatch.context() as patch:
        for name in "egg", "egg.core", module.__name__:
            patch.setitem(sys.modules, name, module)
        torch.save(interaction, path, _use_new_zipfile_serialization=zipped)
    corpus, meanings = convert(path, meanings=True, drop_empty=True)
    assert (corpus, rows(meanings)) == (EXPECTED, [["5", "6"], ["9", "6"]])
    corpus, meanings = convert(path, meanings=True)
    assert (corpus[1], rows(meanings)[1]) == (("<empty>",), ["7", "8"])
    assert convert(path, eos="").corpus == Corpus.from_messages(PADDED)


def test_interactions_in_memory_carry_their_accuracy(torch):
    def interaction(rows, width):
        return types.SimpleNamespace(
            message=torch.tensor(PADDED[rows, :width]),
            labels=torch.tensor(LABELS[rows]),
            aux={"acc": torch.tensor([1.0, 0, 0.5])[rows]},
        )

    whole, batches = interaction([0, 1, 2], 4), [interaction([0, 1], 3), interaction([2], 4)]
    for source in whole, batches, {"test": batches}:
        result = convert(source, meanings=True, drop_empty=True)
        assert (result.corpus, rows(result.meanings)) == (EXPECTED, [["5", "6"], ["9", "6"]])
        assert result.accuracy == 0.5
    assert convert({"train": whole, "test": batches[1]}, column="test").accuracy == 0.5
    assert convert({"train": whole, "test": batches[1]}, column="test").corpus == EXPECTED.take([1])
    whole.labels = torch.zeros(3)
    assert convert(whole, meanings=None).meanings is None
    with pytest.raises(EgiError, match="--meanings"):
        convert(whole, meanings=True)


def test_a_frame_in_memory():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"message": list(PADDED), "size": [1, 2, 3], "acc": [1, 1, 0.25]})
    result = convert(frame, eos=0, meanings=True, drop_empty=True)
    assert (result.corpus, rows(result.meanings), result.accuracy) == (
        EXPECTED,
        [["1"], ["3"]],
        0.75,
    )


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_pickled_arrays_are_rebuilt_without_numpys_unpickling(path, protocol):
    ragged = np.array([PADDED[0, :2], PADDED[2]], dtype=object)
    scalars = [list(row) for row in PADDED]
    for saved in np.asfortranarray(PADDED, ">i2"), ONE_HOT, PADDED.astype(str), ragged, scalars:
        path.write_bytes(pickle.dumps({"message": saved}, protocol))
        assert convert(path, eos=0, drop_empty=True).corpus == EXPECTED


def test_too_old_a_torch_is_named(path, torch, monkeypatch):
    torch.save(torch.tensor(PADDED), path)
    monkeypatch.setattr(torch, "__version__", "2.4.1+cu121")
    with pytest.raises(EgiError, match=r"newer torch: 2\.4\.1"):
        convert(path)


def test_a_group_of_rows_keeps_the_columns_that_describe_all_of_it(run):
    table = "song,bird,label,onset\n0,x,a,1\n0,x,b,2\n1,y,c,1\n"
    corpus, meanings = run(table, column="label", group_by="song", meanings=True)
    assert (list(corpus), rows(meanings)) == ([("a", "b"), ("c",)], [["x"], ["y"]])


def test_no_file_runs_code(path, tmp_path, torch):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    trap = np.array([Trap()])
    for save in np.save, np.savez, lambda f, a: torch.save(a[0], f), lambda f, a: pickle.dump(a, f):
        write(save, path, trap)
        with pytest.raises(EgiError, match=r"(pickled objects|io\.open).*could run code"):
            convert(path)
    assert not (tmp_path / "ran").exists()


def test_without_torch_the_error_says_what_to_install(path, monkeypatch):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("saved/data.pkl", "")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(EgiError, match=r"\[neural\]"):
        convert(path)


TABLE = """epoch,message,colour,place
1,<s> a a </s> x,red,"1,2"
2,<s> a b <pad> c </s>,red,"1,3"
2,<s> </s> b,blue,"1,4"
2,<s> b b b b b,blue,"1,5"
2,<s> a b a </s>,green,"1,6"
3,<s> c </s>,grey,"1,7"
"""


def test_every_step_keeps_the_meanings_aligned_and_is_reported(run, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("egi_cli"), "propagate", True)
    caplog.set_level(logging.INFO, "egi_cli")
    steps = {
        "eos": "</s>",
        "drop": ["<s>", "<pad>"],
        "max_length": 4,
        "truncate": 2,
        "drop_empty": True,
    }
    where = [("epoch", 2), ("epoch", "3.0")]
    corpus, meanings = run(TABLE, where=where, meanings=True, distinct=True, **steps)
    assert (list(corpus), corpus.origin.lines.tolist()) == ([("a", "b"), ("c",)], [3, 7])
    assert meanings.attributes == ("epoch", "colour", "place_1", "place_2")
    assert rows(meanings) == [["2", "red", "1", "3"], ["3", "grey", "1", "7"]]
    for dropped in "not selected (1)", "empty messages (1)", "over 4 long (1)", "repeats (1)":
        assert dropped in caplog.text


def test_lone_symbols_in_lists_and_arrays_are_not_taken_for_strings(run, path):
    expected = Corpus.from_messages(["1234", "5678"])
    for text in "[1234]\n[5678]\n", "[[1234], [5678]]", "1234 0\n5678 0\n":
        assert run(text, eos=0).corpus == expected
    write(np.save, path, np.array([1234, 5678]))
    assert convert(path).corpus == expected


def test_nothing_ends_or_pads_a_message_unless_named(run):
    assert run("3,0,0\n0,0,0\n").corpus == Corpus.from_messages(["3 0 0", "0 0 0"])


def test_characters_leave_named_symbols_whole(run):
    corpus = run("ae\u0301 <eos> x\nb\n", chars=True, eos="<eos>").corpus
    assert list(corpus) == [("a", "é"), ("b",)]


def test_messages_past_the_limit_can_be_shortened(run):
    text = "1 2\n" + "3 " * 30_000
    assert run(text, truncate=20_000).corpus.lengths.tolist() == [2, 20_000]
    assert run(text, max_length=20_000).corpus.lengths.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1,2\n", {}, "choose the messages with --column.*'a', 'b'"),
        ("a,b\n1,2\n", {"column": "c"}, "no column 'c'"),
        ("1,2\n3,4\n", {"column": "0"}, "columns 1 to 2"),
        ("a,a\n1,2\n", {"column": "a"}, "two columns"),
        (TABLE, {"where": [("colour", "pink")]}, "no row has 'pink'.*'red'"),
        (TABLE, {"where": [("place", "1")]}, "one value a row"),
        ("0 1\n0 2\n", {"eos": 0, "drop_empty": True}, "no messages are left.*empty messages"),
        ("1 2\n", {"meanings": True}, "--meanings"),
        ("kiki,spiky\nbouba,round\n", {"column": "1"}, "--header or --no-header"),
        ("[1 2]\n[1 ...\n 2]\n", {}, ":2: this is not a whole list"),
        ("[1 2] [0 1]\n[3 4] [1 1]\n", {}, "--pattern"),
        ("a b\n", {"pattern": "("}, "not a regular expression"),
        ("n,s\n0,a\n,Total\n", {"group_by": "n"}, ":3: this row has no 'n'"),
        ('// saved today\n{"m": [1]}\n', {}, ":1: this is not JSON"),
        ("a b\n", {"pattern": "c"}, "no line matches"),
        ("n,s,t\n0,a,1\n0,b,2\n", {"group_by": "n", "column": "s", "meanings": "t"}, "changes"),
        ('message,n\n"1,2",1\n"2,2",1\n"[1, ..., 2]",1\n', {}, ":4: .* not a list of numbers"),
        ('{"m": [1]}\n{"m": [1,\n', {}, ":2: this is not JSON"),
        ('[["a b", "c"], ["d"]]', {}, "'a b' is not a symbol"),
        ("[[1, null]]", {}, "'null' is not a symbol"),
        (
            '{"message": [[1], [2]], "meaning": [1]}',
            {"meanings": "meaning"},
            "2 rows but 'meaning' has 1",
        ),
        ('[{"m": ' + "[" * 100_000, {}, "too deep"),
    ],
    ids=range(22),
)
def test_refusals(run, text, options, cause):
    with pytest.raises(EgiError, match=cause):
        run(text, **options)


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (PADDED / 7, {}, "not a whole number"),
        (np.full((2, 3, 4), 5), {}, "one-hot"),
        (np.zeros((2, 2, 2, 2)), {}, "shape"),
        (np.zeros((0, 3)), {}, "no list or array"),
        (PADDED, {"column": "2-5"}, "columns 1 to 4"),
        (PADDED, {"column": "1:3"}, "a range is like 1-4"),
    ],
)
def test_arrays_that_hold_no_messages(path, array, options, cause):
    write(np.save, path, array)
    with pytest.raises(EgiError, match=cause):
        convert(path, **options)
