import contextlib
import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egi_cli.cli.commands.convert import command as convert
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.formats import messages
from egi_cli.formats.messages import FORMAT_1_MARK, read_messages, write_messages
from tests.formats.samples import HOSTILE, corpora

CLEAN = Corpus.from_messages(["3 7 11", "2", "3 7 11", "10 0"])


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "my file").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_messages("my file")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "3 7 11\n2\n3 7 11\n10 0\n",
        "\ufeff3 7 11\r\n2\r\n\ufeff3 7 11\r\n10 0",
        "3 7 11\r2\r3 7 11\r10 0\r",
        "\n 3\t7  11 \n \t\n2\n3\xa07 11\n10\t0\n\n",
        "3,7,11\n2\n3,7,11\n10,0\n",
        "3, 7, 11\n2\n3, 7, 11\n10, 0\n",
        "3;7;11\n2;;\n3;7;11\n10;0;\n",
        '"3,7,11"\n2\n"3,7,11"\n"10,0"\n',
        '"3","7","11"\n"2"\n"3","7","11"\n"10","0"\n',
        "[3, 7, 11]\n[2]\n[3,7,11]\n[10, 0]\n",
        "[ 3  7 11]\n[2]\n[ 3  7 11]\n[10  0]\n",
        "(3, 7, 11)\n(2,)\n(3, 7, 11)\n(10, 0)\n",
        "tensor([ 3,  7, 11], device='cuda:0')\ntensor([2])\n[np.int64(3), 7, 11]\n[10, 0]\n",
        "3.0 7.0 11.0\n2.0\n3. 7. 11.\n1.000000000000000000e+01 0.000000000000000000e+00\n",
    ],
)
def test_spellings_of_the_same_messages(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "7\n12\n347\n7\n",
        "a\nb\n",
        "0 1 2\n007 7 07\n",
        "the dog barks\nHello, world\nyes , no ; 1,000 dogs\n20,000,000 cats\n",
        "( ' # ,\nTOP -> 猫\n<b> =1+1 )\n",
        "( ( ) )\n( )\n[ ( ) ]\n",
        "# a\n# b c\n",
        "3 , 7 7\n[ 3 ]\n",
        "<s> 3 7\n3 7\n2 2\n",
        "3 7 <unk>\n3 7\n2 2\n",
        "3_7_11\n2_2\n",
        "3_7 11\n2 2_5_5\n",
        "TOP -> a\nb TOP\n",
        "red\ngreen\n<empty>\n",
        "x\n3 7\n",
        "EOS\n3 7 EOS\n1 2 3\n",
        "a f b\n1 2 3\n",
        "\\frac { a }\n\\& b\n",
    ],
)
def test_legitimate_corpora_are_read_and_written_as_they_stand(read, tmp_path, text):
    corpus = read(text)
    assert corpus == Corpus.from_messages(text.splitlines())
    write_messages(corpus, "out")
    assert (tmp_path / "out").read_text() == text


ROWS = "".join(f"{i},3,7\n" for i in range(12))


@pytest.mark.parametrize(
    ("content", "cause", "options", "first"),
    [
        ("message\n3 7\n2 2\n", "title", "", "3 7"),
        ("message\na b\nb\n", "title", "--no-header", "message"),
        ("Run 3, seed 1\n\n3,7,1\n2,2\n", "title", "--header", "3 7 1"),
        ("hello world\n3 7\n2 2\n", "title", "--no-header", "hello world"),
        ("# saved today\n# V = 13\n3.0 7.0\n2.0 2.0\n", "title", "--header", "3 7"),
        ("s1,s2\n3,7\n2,2\n", "table", "", "3 7"),
        ("Report,\n,\ns1,s2\n3,7\n2,2\n", "table", "", "3 7"),
        ("first\tsecond\n3\t7\n2\t2\n", "table", "--column 1-2", "3 7"),
        (",0,1\n0,3,7\n1,2,2\n", "table", "", "3 7"),
        ("0,1,2,3,4\n3,7,1,1,1\n", "table", "--header", "3 7 1 1 1"),
        (ROWS, "table", "--column 2-", "3 7"),
        ("red, 3 7\nblue, 2 2 1\n", "table", "--column 2", "3 7"),
        ("3 7, red\n2 2 1, blue\n", "table", "--column 1", "3 7"),
        ("0,3 7\n1,2 2\n", "table", "--column 2", "3 7"),
        ("id;text\n1;3,7\n2;2,2\n", "table", "--column text", "3 7"),
        ("message\tcolour\na b\tred\nb\tblue\n", "table", "", "a b"),
        ("shape,word\n1,kiki\n2,bouba\n", "table", "--column word --chars", "k i k i"),
        ("a,b,c\nb,a\n", "table", "", "a b c"),
        ("3,7,x\n1,2,2\n", "table", "", "3 7 x"),
        ("['a', 'b']\n['b']\n['c', 'a']\n", "lists", "", "a b"),
        ("[a, b]\n[b, b]\n", "lists", "", "a b"),
        ('["a", "b"]\n["b"]\n', "JSON", "", "a b"),
        ("[[3, 7], [2]]", "JSON", "", "3 7"),
        ('{"message": [3, 7], "n": 1}\n{"message": [2], "n": 2}\n', "JSON", "", "3 7"),
        ("(X (X 3 7) 1)\n(X 2)\n", "treebank", "", "3 7 1"),
        ("( (S\n  (NP a)\n  (VP b)))\n", "treebank", "", "a b"),
        ("3.0 7.0 nan\n2.0 2.0 2.0\n", "among the numbers", "--drop=nan", "3 7"),
        ("0.25 0.75\n1 0\n", "not a whole number", "--as-is", "0.25 0.75"),
        ("1,000\nthe dog\na cat\n", "not a list of numbers", "--as-is", "1,000"),
        ("[3, 7]\n[2, 2]\n[1,\n", "lists", "--as-is", "[3, 7]"),
        ("```\n3 7\n```\n", "code fence", "--as-is", "```"),
    ],
)
def test_an_ambiguous_file_is_refused_and_convert_settles_it(read, content, cause, options, first):
    with pytest.raises(EgiError, match=f"{cause}.*`egi convert 'my file'"):
        read(content)
    convert.main(["my file", *shlex.split(options), "-o", "settled"], standalone_mode=False)
    assert read_messages("settled")[0] == tuple(first.split())


@pytest.mark.parametrize("text", ["0110\n1011\n", "猫が好き\n犬が好き\n"])
def test_lone_symbols_are_read_with_a_remark(read, caplog, text):
    assert read(text).lengths.tolist() == [1, 1]
    assert "--chars" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no messages"),
        (" \n\n", "no messages"),
        ("3 7\n".encode("utf-16"), "save it as UTF-8"),
        ("a\né b\n".encode("latin-1"), ":2: .* save it as UTF-8"),
        ("TOP -> A 'b' [1.0]\nA -> 'a' [1.0]\n", "a grammar.*egi sample"),
        (b"\x1f\x8b\x08", "gzipped.*egi convert 'my file'"),
        (b"\x93NUMPY\x01", "NumPy array.*egi convert"),
        (b"PK\x03\x04", "EGG.*egi convert"),
        ("".join(f"{i} 1\n" for i in range(20)) + "Total 20\n", ":21: 'Total 20'"),
        ("1\n\n" + "1 " * 20_001, ":3: a message of 20,001 symbols.*--truncate 20000"),
        ("1\n" + "1 " * 1_100_000, ":2: a message of over 1,000,000 symbols"),
        ("".join(f"{i} 0\n" for i in range(100_001)), "100,000 distinct symbols"),
    ],
    ids=range(12),
)
def test_refusals(read, content, cause):
    with pytest.raises(EgiError, match=cause):
        read(content)


def test_the_limit_on_messages_ignores_blank_lines(read, monkeypatch):
    monkeypatch.setattr(messages, "MAX_MESSAGES", 3)
    assert len(read("1 2\r\n \r\n\r\n" * 3)) == 3
    for lines in 4, 9:
        with pytest.raises(EgiError, match="limit of 3 messages"):
            read("1 2\n" * lines)


@pytest.mark.parametrize("command", ["parse-ccl", "convert"])
def test_endless_input_is_refused(refusal, command):
    assert "10,000,000 messages" in refusal(f"egi {command} < <(yes 1 2)")


def test_brackets_show_that_a_long_number_is_one_symbol(read):
    assert list(read("[1234]\n[5678]\n")) == [("1234",), ("5678",)]


def test_messages_know_their_lines(read):
    corpus = read("\n[3, 7]\n[]\n\n[3, 7]\n")
    assert list(map(corpus.locate, range(3))) == ["my file:2", "my file:3", "my file:5"]
    assert corpus[1] == ("<empty>",)


LOOKALIKES = """3,7|[3, 7]|3.0 7|0.5|3 nan|none|3|3 7|0|0,1,2,3,4|hello world|message|Total 20
<empty>|a,b|a,b c,d|0,1 2,3|red,3 7|5 , 1|(X a b)|( (S|{"a": 1}|[[3, 7],|[22 17|20 19]
['a', 'b']|[|],|,,|```|S -> 'a' [1.0]|message, x|\\&3,7|\\&|\ufeffa
PK\x03\x04|tensor([3,|x;y|[]|3 n/a|2.5 inf|1e+05"""
lines = st.sampled_from(re.split("[|\n]", LOOKALIKES)) | st.lists(
    st.sampled_from(HOSTILE), min_size=1, max_size=3
).map(" ".join)


@settings(max_examples=300)
@given(data=st.data())
def test_one_message_is_one_line_and_any_subset_reads_back(tmp_path, data):
    lookalikes = st.lists(lines.map(str.split), min_size=1, max_size=8).map(Corpus.from_messages)
    corpus, path = data.draw(corpora | lookalikes), tmp_path / "m"
    write_messages(corpus, path)
    written = path.read_bytes().split(b"\n")[:-1]
    assert len(written) == len(corpus)
    everything = list(range(len(corpus)))
    for rows in everything, data.draw(st.lists(st.sampled_from(everything), min_size=1)):
        path.write_bytes(b"\n".join(written[row] for row in rows))
        assert read_messages(path) == corpus.take(rows)


@settings(max_examples=300)
@given(first=st.lists(lines, max_size=3), line=lines.filter(lambda line: "\ufeff" not in line))
def test_a_line_means_the_same_wherever_it_stands(tmp_path, first, line):
    readings = set()
    for file, row in ([line], 0), ([*first, line], -1), ([line, *first], 0), (["1 2", line], 1):
        (tmp_path / "m").write_text("\n".join(file))
        with contextlib.suppress(EgiError):
            readings.add(read_messages(tmp_path / "m")[row])
    assert len(readings) <= 1


def test_files_with_the_mark_of_format_1_open_as_they_stand(read):
    text = f"{FORMAT_1_MARK}\nmessage\n3,7\n3.0 nan\n"
    assert list(read(2 * text)) == 2 * [("message",), ("3,7",), ("3.0", "nan")]


@pytest.mark.parametrize("symbol", ["a\0", "\udc80"])
def test_symbols_that_are_not_text_are_not_written(tmp_path, symbol):
    with pytest.raises(EgiError, match="cannot be written"):
        write_messages(Corpus.from_messages([[symbol, "b"]]), tmp_path / "m")


def test_reading_imports_nothing_heavier_than_numpy():
    code = "import sys, egi_cli.formats.foreign.conversion; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"numba", "scipy", "torch", "nltk", "pandas", "click"} & set(loaded)
