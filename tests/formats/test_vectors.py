import numpy as np
import pytest

from egi_cli.core.errors import EgiError
from egi_cli.formats.vectors import read_vectors


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "v.txt").write_bytes(text.encode())
        return read_vectors(tmp_path / "v.txt")

    return read_text


@pytest.mark.parametrize(
    "text", ["2 1 -0.5\nB 0 2e0", "2 2\n2 1 -0.5 \nB 0 2 \n", "\ufeff2\t1\t-.5\r\n\r\nB  0  2\r\n"]
)
def test_with_or_without_a_header(read, text):
    symbols, values = read(text)
    assert (symbols, values.tolist()) == (("2", "B"), [[1, -0.5], [0, 2]])


def test_a_first_line_of_two_integers_may_be_a_vector(read):
    assert read("7 1\n8 2\n").symbols == ("7", "8")
    assert read("1 1\n8 2\n").symbols == ("8",)


def test_gensims_files(tmp_path):
    from gensim.models import KeyedVectors

    saved = KeyedVectors(3)
    saved.add_vectors(["0", "é"], np.random.default_rng(0).normal(size=(2, 3)))
    for header in True, False:
        saved.save_word2vec_format(str(tmp_path / "v.txt"), write_header=header)
        symbols, values = read_vectors(tmp_path / "v.txt")
        assert np.array_equal(values, saved[symbols])
        assert len(symbols) == 2


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("\n", "no vectors"),
        ("3 2\na 1 2\n", ":1: the header promises 3 vectors of 2 numbers, but there are 1 of 2"),
        ("a 1 2\nb 1\n", ":2: 1 numbers, but the first vector has 2"),
        ("a 1\nb nan\n", ":2: expected a symbol and then finite numbers"),
        ("a,1,2\n", ":1: expected a symbol"),
        ("a 1\n\na 2\n", ":3: 'a' has a vector on line 1"),
    ],
)
def test_refusals(read, text, problem):
    with pytest.raises(EgiError, match=problem):
        read(text)
