import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egi_cli.core.errors import EgiError
from egi_cli.formats.results import format_csv, format_json, read_results

TEXT = st.text("=+-@'\",;\n\t 1e.é[", min_size=1)
ROW = st.fixed_dictionaries(
    {
        "name": st.none() | TEXT,
        "gdl": st.none() | st.floats(allow_nan=False, allow_infinity=False),
        "rules": st.integers(),
        "word_classes": st.lists(st.lists(TEXT, max_size=2), max_size=2),
        "depths": st.dictionaries(TEXT, st.integers(), max_size=2),
        "signature": TEXT,
    }
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "r"

    def run(text):
        path.write_text(text, encoding="utf-8")
        return read_results(path)

    return run


@pytest.mark.parametrize("write", [format_csv, format_json])
@given(st.lists(ROW, min_size=1, max_size=3))
def test_rows_come_back_whether_written_together_or_joined(read, write, rows):
    assert read(write(rows)) == rows
    assert read("".join(write([row]) for row in rows)) == rows


@given(TEXT)
def test_text_never_starts_a_spreadsheet_formula(name):
    cell = list(csv.reader(io.StringIO(format_csv([{"name": name, "gdl": 1}]))))[1][0]
    assert cell[0] not in "=+-@\t\n"


def test_a_later_header_may_have_other_columns(read):
    text = "name,gdl,signature\n1,2,s\n\n\ufeffsignature,f1,name\r\nt,0.5,b\r\n"
    assert read(text) == [
        {"name": "1", "gdl": 2, "signature": "s"},
        {"name": "b", "f1": 0.5, "signature": "t"},
    ]


@pytest.mark.parametrize("gap", ",;\t")
def test_a_spreadsheet_may_choose_the_delimiter(read, gap):
    text = "name,gdl,f1\na,1.5,NA\n".replace(",", gap)
    assert read(text) == [{"name": "a", "gdl": 1.5, "f1": None}]


def test_json_may_be_an_indented_array(read):
    assert read(json.dumps([{"a": 1}, {"a": None}], indent=2)) == [{"a": 1}, {"a": None}]


def test_numpy_values_and_infinities_make_strict_json():
    row = {"a": np.float32(0.5), "b": np.arange(2), "c": np.inf}
    assert format_json([row]) == '{"a": 0.5, "b": [0, 1], "c": null}\n'


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "no results"),
        ("name,gdl\n", "no results"),
        ("name,gdl\na,1\nb\n", ":3: the row has 1 cells"),
        ("My runs\nname,gdl\na,1\n", ":1: this is not the header"),
        ("name;gdl\na;1,5\n", ":2: '1,5' under 'gdl' is not a plain number"),
        ("name,gdl\n,bits\na,1\n", ":2: 'bits' under 'gdl'"),
        ("name,gdl,signature\na,1,s\nTotal,1,\n", ":3: this row sums up"),
        ("run,x,y\na,1,2\nb,4,2\nTotal,5,\n", ":4: this row sums up"),
        ("run,x\na,1\nb,4\nMean,2.5\n", ":4: this row sums up"),
        ("My runs,,\nname,x,y\na,1,2\n", ":1: this is not the header"),
        ('name,gdl\n"a,1\n', "not CSV"),
        ('{"a": 1}\n{"a": \n', ":2: this is not a JSON object"),
        ("[1, 2]", ":1: this is not a JSON object"),
    ],
)
def test_damaged_files_are_named(read, text, problem):
    with pytest.raises(EgiError, match=problem):
        read(text)


def test_a_condition_may_be_called_mean_and_excel_may_name_the_separator(read):
    rows = read("sep=;\npooling;x\nmax;1\nmin;4\nmean;3\n")
    assert [(row["pooling"], row["x"]) for row in rows] == [("max", 1), ("min", 4), ("mean", 3)]
