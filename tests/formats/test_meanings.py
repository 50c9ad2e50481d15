import csv
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.formats.meanings import read_meanings, tidy_meanings, write_meanings
from tests.formats.samples import symbols


def columns(meanings):
    return {
        name: [values[code] for code in codes]
        for name, values, codes in zip(
            meanings.attributes, meanings.values, meanings.codes.T, strict=True
        )
    }


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "m.csv").write_bytes(text.encode())
        return columns(read_meanings(tmp_path / "m.csv"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "colour,size\nrosé,1\nblue,2\n",
        "\ufeffcolour;size\r\nrosé;1\r\n\r\nblue;2\r\n;\r\n",
        "colour\tsize\nrosé\t1\nblue\t2",
        '"colour", "size"\n"rosé", "1"\n"blue", "2"\n',
        "colour ,size ,\n rosé ,1.0,\nblue,2.0,\n",
        ",colour,size\n0,rosé,1\n1,blue,2\n",
        "Unnamed: 0,colour,size\n0,rosé,1\n1,blue,2\n",
        "Meanings of run 3,\n,\ncolour,size\nrosé,1\nblue,2\n",
        "sep=;\ncolour;size\nrosé;1\nblue;2\n",
        unicodedata.normalize("NFD", "colour,size\nrosé,1\nblue,2\n"),
    ],
)
def test_spellings_of_the_same_table(read, text):
    assert read(text) == {"colour": ["rosé", "blue"], "size": ["1", "2"]}


def test_numbered_names_and_empty_cells(read):
    assert read("0,1\na,\nb,c\n") == {"0": ["a", "b"], "1": ["NA", "c"]}


def test_values_that_differ_only_in_case_get_a_remark(read, caplog):
    assert read("colour\nred\nRed\n") == {"colour": ["red", "Red"]}
    assert "'red' and 'Red'" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("colour,size\n", "no rows below its header"),
        ("a,a\n1,2\n", "two columns are called 'a'"),
        ("a,,b\n1,2,3\n", "no name"),
        ("a,b\n1,2\n1,2\n3\n", ":4: this row has 1 cell and the header has 2"),
        ("a,b\n1,2\n1,2\n3,4,5\n", ":4: this row has 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', ":3: a quote"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(EgiError, match=cause):
        read(text)


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    write_meanings(Meanings.from_columns({"@a": ["=1+1", "-1"]}), tmp_path / "m.csv")
    assert list(csv.reader((tmp_path / "m.csv").open())) == [["'@a"], ["'=1+1"], ["-1"]]


texts = st.lists(symbols.filter(lambda s: "\ufeff" not in s), min_size=1, max_size=2).map(" ".join)


@settings(max_examples=150)
@given(data=st.data(), rows=st.integers(1, 5))
def test_whatever_is_written_reads_back(tmp_path, data, rows):
    cells = st.lists(texts | st.just(""), min_size=rows, max_size=rows)
    meanings = tidy_meanings(data.draw(st.dictionaries(texts, cells, min_size=1, max_size=3)))
    write_meanings(meanings, tmp_path / "m.csv")
    assert columns(read_meanings(tmp_path / "m.csv")) == columns(meanings)
