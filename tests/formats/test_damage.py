"""A damaged file of any format is either read or refused in one line."""

import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egi_cli.core.errors import EgiError
from egi_cli.formats.foreign.conversion import convert
from egi_cli.formats.grammar import read_grammar
from egi_cli.formats.inventory import read_inventory
from egi_cli.formats.meanings import read_meanings
from egi_cli.formats.messages import read_messages
from egi_cli.formats.treebank import read_treebank
from tests.formats.samples import damaged


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def convert_with_meanings(path):
    return convert(path, eos=0, meanings=True)


TABLE = b'Run 3\n,message,colour\n0,"3,7,0",red\n1,"2,0",blue\n'
TREES = b"(S (A a b) c)\n(S d)\n(S d)\n(S d)\n( (S\n (A a)))\n"
ARRAY = np.array([[3, 7, 0], [2, 0, 0]])
CASES = {
    "messages": (read_messages, b"3 7 11\n2 2\na b\n"),
    "lists": (read_messages, b"[3, 7, 11]\n[2.0, 2]\n[1]\n"),
    "table as messages": (read_messages, TABLE),
    "meanings": (read_meanings, TABLE),
    "treebank": (read_treebank, TREES),
    "grammar": (read_grammar, b"%start S\nS -> A 'b' [0.25] | A [0.75]\nA -> \"'\" [1.0]\n"),
    "inventory": (read_inventory, b"# egi inventory, format 1\n2 _ a_b\n2 a_b c\n2 c _\n"),
    "table": (convert_with_meanings, TABLE),
    "columns": (convert, b"s1;s2;s3\n1;2;3\n4;5\n6;7;8\n"),
    "python lists": (convert, b"['a', 'b']\n['c', 'd']\n['e', 'f']\n"),
    "leaves": (convert, TREES),
    "json": (convert_with_meanings, b'{"message": [[3, 7], [2]], "meta": {"size": [1, [2]]}}'),
    "json lines": (convert_with_meanings, b'{"msg": [[0, 1]], "a": 1}\n{"msg": [[1, 0]]}\n'),
    "gzip": (convert, gzip.compress(b"[3, 7]\n[2]\n", mtime=0)),
    "npy": (convert, saved(np.save, ARRAY)),
    "npz": (convert_with_meanings, saved(np.savez_compressed, message=ARRAY, labels=ARRAY)),
}


@pytest.mark.parametrize(("read", "sound"), CASES.values(), ids=CASES)
@settings(max_examples=100)
@given(data=st.data())
def test_damage_gives_a_result_or_one_line(tmp_path, read, sound, data):
    path = tmp_path / "file"
    path.write_bytes(data.draw(damaged(sound)))
    try:
        assert len(read(path))
    except EgiError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
