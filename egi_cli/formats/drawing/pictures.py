"""`draw`, and the reader of a file that may hold either of the things that it draws."""

import numpy as np

from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import Grammar
from egi_cli.core.treebank import Treebank
from egi_cli.formats.drawing.grammars import draw_grammar
from egi_cli.formats.drawing.trees import draw_trees
from egi_cli.formats.files import FileName, read_text
from egi_cli.formats.grammar import parse_grammar
from egi_cli.formats.treebank import parse_treebank


def draw(
    treebank: Treebank | Grammar, *, svg: bool = False, count: int | None = None, full: bool = False
) -> str:
    """A treebank's trees, or a grammar's rules, as text or as one SVG document.

    `count` keeps the first trees, or the commonest rules. By default a large grammar is cut
    short; with `full` it is not, and its classes are written out whole.
    """
    if count is not None and count < 1:
        raise EgiError(f"count must be at least 1, not {count}")
    if isinstance(treebank, Grammar):
        return draw_grammar(treebank, svg, count, full)
    if count is not None and count < len(treebank):
        treebank = treebank.take(np.arange(count))
    return draw_trees(treebank, svg)


def read_drawable(source: FileName) -> Treebank | Grammar:
    """Read a treebank or a grammar, whichever the file holds."""
    text = read_text(source)
    first = next(filter(None, map(str.strip, text.lines)), "")
    if not first:
        raise EgiError(f"{text.name}: there are no trees or rules in it")
    is_grammar = not first.startswith("(") and any("->" in line for line in text.lines)
    return parse_grammar(text) if is_grammar else parse_treebank(text)
