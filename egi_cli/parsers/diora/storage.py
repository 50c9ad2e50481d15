"""Saving a trained model, with its embeddings, to parse other messages later."""

from egi_cli.core.devices import choose_device
from egi_cli.core.errors import EgiError
from egi_cli.core.vectors import Vectors
from egi_cli.formats.checkpoint import read_checkpoint, write_checkpoint
from egi_cli.formats.files import FileName, display_name
from egi_cli.parsers.diora.model import Diora

_KIND = "DIORA model"


def save_diora(model: Diora, target: FileName) -> None:
    """Write the weights and embeddings, atomically."""
    weights = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    write_checkpoint({"symbols": list(model.symbols), "weights": weights}, _KIND, target)


def load_diora(source: FileName, device: str = "auto") -> Diora:
    """Read a model that `save_diora` wrote. The file cannot run code."""
    saved = read_checkpoint(source, _KIND)
    try:
        weights, symbols = saved["weights"], tuple(saved["symbols"])
        vectors = Vectors(symbols, weights["embeddings"][: len(symbols)].float().numpy())
        model = Diora(vectors, hidden=len(weights["leaf_input"]))
        model.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise EgiError(f"{display_name(source)}: this {_KIND} is damaged") from error
    return model.to(choose_device(device))
