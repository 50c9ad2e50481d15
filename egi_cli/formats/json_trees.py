"""Unlabelled trees as nested JSON arrays, such as `[["a", "b"], "c"]`."""

from collections.abc import Iterator
from typing import Any

from egi_cli.core.cells import spell
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.treebank import UNLABELLED
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.files import Text
from egi_cli.formats.foreign.records import json_values

_CLOSE = object()


def as_brackets(text: Text, escapes: Escapes) -> Text:
    """Trees in brackets, from JSON lines of arrays, or from objects that hold them as `tree`."""
    values = json_values(text)
    if len(values) == 1 and isinstance(document := next(iter(values.values())), list):
        if not all(isinstance(item, dict) for item in document):
            raise EgiError(
                f"{text.name}: one array could be a tree or a list of trees;"
                ' put each tree on its own line, or in an object, as in {"tree": ["a", "b"]}'
            )
        values = dict(enumerate(document, 1))
    lines = [""] * max(values, default=1)
    heads: set[str | None] = set()
    for number, value in values.items():
        tree = value.get("tree") if isinstance(value, dict) else value
        if not isinstance(tree, list | str):
            raise EgiError(
                f"{text.name}:{number}: this is not an array, or an object with a 'tree'"
            )
        if isinstance(tree, str) and tree.lstrip().startswith("("):
            lines[number - 1] = " ".join(tree.split())
        else:
            lines[number - 1] = " ".join(_tokens(tree, escapes, heads, f"{text.name}:{number}"))
    if len(heads) > 1 and all(head and head.isupper() for head in heads):
        raise EgiError(
            f"{text.name}: the first item of each array could be a label or a symbol;"
            " write the trees in brackets, as in (S (NP a) b) or (X (X NP a) b)"
        )
    return Text(text.name, lines)


def _tokens(tree: Any, escapes: Escapes, heads: set[str | None], place: str) -> Iterator[str]:
    """The tree's brackets and symbols. `heads` gains each array's first item, if that is text."""
    pending = [tree if isinstance(tree, list) else [tree]]
    while pending:
        item: Any = pending.pop()
        if item is _CLOSE:
            yield ")"
        elif isinstance(item, list):
            heads.add(item[0] if item and isinstance(item[0], str) else None)
            pending += [_CLOSE, *reversed(item)]  # type: ignore[list-item]
            yield f"({UNLABELLED}"
        elif (symbol := spell(item)).split() != [symbol] or "\0" in symbol or type(item) is dict:
            raise EgiError(f"{place}: {quote(symbol or 'null')} is not a symbol")
        else:
            yield escapes.escape(symbol)
