"""EGG's interactions as a table: one, a list of batches, or a dictionary of named ones."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from egi_cli.core.cells import plain
from egi_cli.core.errors import EgiError, quote
from egi_cli.formats.foreign.pickles import Interaction
from egi_cli.formats.foreign.records import named_fields, tabulate
from egi_cli.formats.foreign.table import Table

_END_SYMBOL = "0"
_INPUTS = ("labels", "sender_input", "receiver_input", "aux_input")
_FIELDS = ("message", *_INPUTS, "receiver_output", "message_length", "aux")


def tabulate_interactions(content: Any, name: str, wanted: Collection[str]) -> Table | None:
    """None if these are not interactions. Of a dictionary's, `wanted` may name some."""
    kind, batches, keys = "an EGG interaction", _interactions(content), []
    if isinstance(content, dict):
        named = {key: found for key, value in content.items() if (found := _interactions(value))}
        keys = [k for k in named if any(f"{w}.".startswith(f"{k}.") for w in wanted)] or list(named)
        batches = [batch for key in keys for batch in named[key]]
        kind = f"the EGG interactions {', '.join(map(quote, keys))}"
    if not batches:
        return None
    saved = [
        dict(named_fields({field: plain(getattr(batch, field, None)) for field in _FIELDS}))
        for batch in batches
    ]
    if not all(isinstance(fields["message"], np.ndarray) for fields in saved):
        raise EgiError(f"{name}: EGG saved no messages in it; turn on `store_message` in the game")
    columns = {field: _join([fields.get(field) for fields in saved]) for field in saved[0]}
    message = saved[0]["message"]
    # A game with one symbol a message, as an integer or a Gumbel-softmax vector, has no end symbol.
    one_vector = message.ndim == 2 and message.dtype.kind == "f" and np.allclose(message.sum(1), 1)
    if one_vector and isinstance(columns["message"], np.ndarray):
        columns["message"] = columns["message"][:, None]
    aliases = {f"{key}.{field}": field for key in keys for field in columns}
    return replace(
        tabulate(name, kind, columns),
        end_symbol=None if one_vector or message.ndim == 1 else _END_SYMBOL,
        aliases=aliases | dict.fromkeys(keys, "message"),
        others_are_meanings=False,
    )


def _interactions(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    return values if all(map(_is_interaction, values)) else []


def _is_interaction(value: Any) -> bool:
    return isinstance(value, Interaction) or (hasattr(value, "message") and hasattr(value, "aux"))


def _join(batches: list[Any]) -> Any:
    """One field of all batches. Their messages may be padded to different lengths."""
    if len(batches) == 1:
        return batches[0]
    if not all(isinstance(batch, np.ndarray | list) for batch in batches):
        return None
    if all(isinstance(b, np.ndarray) and b.shape[1:] == batches[0].shape[1:] for b in batches):
        return np.concatenate(batches)
    return list(chain.from_iterable(batches))
