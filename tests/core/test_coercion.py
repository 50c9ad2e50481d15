import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import egi_cli as egi
from egi_cli.core.coercion import as_corpus, as_meanings

PADDED = np.array([[3, 2, 0, 1], [0, 0, 0, 0], [1, 1, 2, 3]])
ONE_HOT = np.eye(4, dtype=np.float32)[PADDED]
EXPECTED = [("3", "2"), ("<empty>",), ("1", "1", "2", "3")]
LABELS = np.array([[0, 1], [2, 0], [1, 1]])


def columns(meanings):
    coded = zip(meanings.attributes, meanings.values, meanings.codes.T, strict=True)
    return {name: [values[code] for code in codes] for name, values, codes in coded}


@pytest.mark.parametrize(
    "messages",
    [
        PADDED,
        PADDED.astype(float),
        PADDED.astype(str),
        PADDED.tolist(),
        [list(row) for row in PADDED],
        [PADDED[:2], PADDED[2:]],
        [PADDED[:2, :3], PADDED[2:]],
        ONE_HOT,
        ONE_HOT.tolist(),
        list(ONE_HOT.astype(int)),
        [ONE_HOT[:2], ONE_HOT[2:]],
        [(3, 2), (), (1, 1, 2.0, "3")],
        ["3 2", "", "1 1 2 3\n"],
        ["[3, 2, 0]", None, "1,1,2,3"],
        ["['3', '2']", "[]", "['1', '1', '2', '3']"],
        egi.Corpus.from_messages(PADDED),
    ],
)
def test_arrays_and_lists(messages):
    assert list(as_corpus(messages, eos=0)) == EXPECTED


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(PADDED)
    one_hot = torch.tensor(ONE_HOT, requires_grad=True).bfloat16()
    scalars = [list(row) for row in tensor]
    for messages in tensor, one_hot, list(one_hot), scalars, tensor.split(2), iter(tensor):
        assert list(as_corpus(messages, eos=torch.tensor(0))) == EXPECTED
    assert columns(as_meanings(torch.tensor(LABELS))) == columns(as_meanings(LABELS))
    assert columns(as_meanings({"x": torch.tensor([0.1, 5])})) == {"x": ["0.1", "5"]}


def test_frames_and_series():
    pd = pytest.importorskip("pandas")
    ragged = [[3, 2], [], [1, 1, 2, 3]]
    absent = [row + [None] * (4 - len(row)) for row in ragged]
    for messages in (
        pd.DataFrame(PADDED),
        pd.DataFrame(PADDED, columns=list("abcd"), index=[7, 8, 9]),
        pd.DataFrame(absent),
        pd.DataFrame(absent).astype("Int64"),
        pd.DataFrame({"epoch": [1, 1, 1], "Message": ragged}),
        pd.Series(["3 2", None, "1 1 2 3"]),
        pd.Series(list(PADDED)),
    ):
        assert list(as_corpus(messages, eos=0)) == EXPECTED
    for unclear in {"word": ["ki"], "size": [1]}, {"label": [1], "s1": [1], "s2": [2]}:
        with pytest.raises(egi.EgiError, match="choose the messages"):
            as_corpus(pd.DataFrame(unclear))
    frame = pd.DataFrame({"colour": ["red", None], "size": [1.0, np.nan]})
    assert columns(as_meanings(frame)) == {"colour": ["red", "NA"], "size": ["1", "NA"]}
    assert columns(as_meanings(frame["colour"])) == {"colour": ["red", "NA"]}


def test_drop_takes_one_symbol_or_several():
    messages = ["<s> a <pad>", "<s> <pad>"]
    assert list(as_corpus(messages, drop="<pad>")) == [("<s>", "a"), ("<s>",)]
    assert list(as_corpus(messages, drop={"<s>", "<pad>"})) == [("a",), ("<empty>",)]
    assert list(as_corpus(np.array([[1, np.nan]]), drop=np.nan)) == [("1",)]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("messages.txt", "read_messages"),
        ({"a": [1]}, "this is a dict"),
        (PADDED / 7, "not a whole number"),
        (np.array([[1, np.nan]]), "drop='nan'"),
        (np.eye(3), "one-hot symbol or a message"),
        (ONE_HOT - 0.5, "argmax"),
        (list(ONE_HOT - 0.3), "argmax"),
        ([[1], [2, [3]]], "message 2"),
        (["[1, 2]", "[3]", "[1, ..., 2]"], "message 3"),
    ],
)
def test_what_holds_no_messages_is_refused(messages, cause):
    with pytest.raises(egi.EgiError, match=cause):
        as_corpus(messages)


@pytest.mark.parametrize(
    "meanings",
    [
        LABELS,
        LABELS.tolist(),
        [LABELS[:2], LABELS[2:]],
        np.eye(3)[LABELS],
        np.hstack([np.eye(3)[LABELS[:, 0]], np.eye(2)[LABELS[:, 1]]]),
        ["0,1", "2,0", "1,1"],
        {"a": LABELS[:, 0], "b": ["1", "0", 1.0]},
        [{"a": a, "b": b} for a, b in LABELS],
    ],
)
def test_meanings(meanings):
    assert list(columns(as_meanings(meanings)).values()) == [["0", "2", "1"], ["1", "0", "1"]]


@given(st.lists(st.integers(2, 6), min_size=1, max_size=4), st.integers(0, 99))
def test_one_hot_blocks_of_any_widths_give_an_attribute_each(widths, seed):
    rng = np.random.default_rng(seed)
    values = [rng.permutation(np.arange(30) % width) for width in widths]
    blocks = np.hstack([np.eye(width)[v] for width, v in zip(widths, values, strict=True)])
    assert list(columns(as_meanings(blocks)).values()) == [v.astype(str).tolist() for v in values]


def test_binary_attributes_are_not_one_hot_blocks():
    assert len(as_meanings([[0, 0, 1], [1, 0, 1], [0, 1, 0]]).attributes) == 3


def test_public_functions_take_an_array_as_they_take_its_corpus():
    array = np.random.default_rng(0).integers(5, size=(60, 4))
    corpus = as_corpus(array, eos=0, drop=4)
    grammar = egi.label_bmm(egi.parse_branching(corpus)).grammar
    for function in (
        lambda m, **k: egi.parse_ccl(m, learn=m, **k).to_nltk(),
        lambda m, **k: egi.parse_branching(m, **k).to_nltk(),
        lambda m, **k: egi.baseline(m, "shuffled", **k),
        lambda m, **k: egi.split(m, **k).induction,
        lambda m, **k: egi.evaluate(grammar, m, held_out=m, language=m, samples=9, **k),
    ):
        assert function(array, eos=0, drop=4) == function(corpus)


def test_neither_torch_nor_pandas_is_imported():
    code = "import sys, egi_cli; egi_cli.Corpus.from_messages([[1]]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas"} & set(loaded)
