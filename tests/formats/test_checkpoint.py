import pytest
import torch

from egi_cli.core.errors import EgiError
from egi_cli.formats.checkpoint import read_checkpoint, write_checkpoint


def test_round_trip_and_kind(tmp_path):
    write_checkpoint({"weights": torch.arange(3), "names": ["é"]}, "toy", tmp_path / "a.pt")
    content = read_checkpoint(tmp_path / "a.pt", "toy")
    assert {**content, "weights": content["weights"].tolist()} == {
        "weights": [0, 1, 2],
        "names": ["é"],
    }
    with pytest.raises(EgiError, match="not a model saved by egi"):
        read_checkpoint(tmp_path / "a.pt", "model")


def test_a_later_version_is_named(tmp_path):
    torch.save({"format": "egi toy", "version": 2}, tmp_path / "a.pt")
    with pytest.raises(EgiError, match="later release"):
        read_checkpoint(tmp_path / "a.pt", "toy")


@pytest.mark.parametrize("size", [0, 10, 500, -30])
def test_a_cut_off_file_is_refused(tmp_path, size):
    path = tmp_path / "a.pt"
    write_checkpoint({"weights": torch.ones(100)}, "toy", path)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(EgiError, match="damaged"):
        read_checkpoint(path, "toy")


def test_pickled_calls_are_not_made(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    torch.save({"format": "egi toy", "version": 1, "x": MakesAFile()}, tmp_path / "a.pt")
    with pytest.raises(EgiError, match="not a toy saved by egi"):
        read_checkpoint(tmp_path / "a.pt", "toy")
    assert not (tmp_path / "made").exists()


def test_a_changed_weight_fails_the_checksum(tmp_path):
    path = tmp_path / "a.pt"
    write_checkpoint({"weights": torch.full((99,), 7, dtype=torch.uint8)}, "toy", path)
    path.write_bytes(path.read_bytes().replace(b"\7" * 99, b"\7" * 98 + b"\6"))
    with pytest.raises(EgiError, match="checksum"):
        read_checkpoint(path, "toy")
