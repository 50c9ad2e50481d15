"""Pictures of trees, as text and as SVG. Both come from one layout on a grid of characters."""

import html
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.treebank import Treebank
from egi_cli.formats.drawing.grid import COLUMN, FONT, LABEL_STYLE, svg_document, text_width
from egi_cli.formats.tables import printable

_GAP = 2  # columns between leaves
_ROW = 38  # in SVG, pixels


class _Node(NamedTuple):
    """A label or a leaf: the column of its middle, and its height above the leaves."""

    text: str
    column: int
    height: int
    children: list["_Node"]


class _Layout(NamedTuple):
    nodes: list[_Node]  # the leaves first and the root last
    width: int


def draw_trees(treebank: Treebank, svg: bool) -> str:
    """All the trees, one under another."""
    treebank.corpus.refuse_longer_than(MAX_CHART_LENGTH, "drawing")
    return _svg(list(_layouts(treebank))) if svg else "\n".join(map(_text, _layouts(treebank)))


def _layouts(treebank: Treebank) -> Iterator[_Layout]:
    names = list(map(printable, treebank.labels))
    labels = [names[label] for label in treebank.node_labels.tolist()]
    spans = list(zip(labels, treebank.starts.tolist(), treebank.ends.tolist(), strict=True))
    offsets = treebank.offsets.tolist()
    for row, message in enumerate(treebank.corpus):
        yield _layout(list(map(printable, message)), spans[offsets[row] : offsets[row + 1]])


def _layout(leaves: list[str], spans: list[tuple[str, int, int]]) -> _Layout:
    # A label is centred within its span, so it fits if the cells at both ends could hold half.
    cells = [text_width(leaf) for leaf in leaves]
    for label, start, end in spans:
        needed = text_width(label) - (_GAP if end - start > 1 else 0)
        cells[start], cells[end - 1] = max(cells[start], needed), max(cells[end - 1], needed)
    edges = [0, *accumulate(cell + _GAP for cell in cells)]
    nodes = [_Node(leaf, edges[i] + (cells[i] - 1) // 2, 0, []) for i, leaf in enumerate(leaves)]
    tops: list[_Node | None] = list(nodes)  # the highest node so far that starts at each leaf
    for label, start, end in reversed(spans):
        children = [child for child in tops[start:end] if child is not None]
        column = (children[0].column + children[-1].column) // 2
        nodes.append(_Node(label, column, 1 + max(child.height for child in children), children))
        tops[start:end] = [nodes[-1], *[None] * (end - start - 1)]
    return _Layout(nodes, edges[-1] - _GAP)


def _text(layout: _Layout) -> str:
    """Even rows hold labels and odd rows branches, counted from the leaves up."""
    rows = [[" "] * layout.width for _ in range(2 * layout.nodes[-1].height + 1)]
    for text, column, height, children in layout.nodes:
        width = text_width(text)
        left = max(column - (width - 1) // 2, 0)
        rows[2 * height][left : left + width] = [text, *[""] * (width - 1)]
        if not children:
            continue
        branches, first, last = rows[2 * height - 1], children[0].column, children[-1].column
        branches[first : last + 1] = "─" * (last + 1 - first)
        for child in children:
            branches[child.column] = "┬"
            for row in rows[2 * child.height + 1 : 2 * height - 1]:
                row[child.column] = "│"
        branches[first], branches[last] = "┌", "┐"
        branches[column] = {"─": "┴", "┬": "┼"}.get(branches[column], "│")
    return "".join("".join(row).rstrip() + "\n" for row in reversed(rows))


def _svg(layouts: list[_Layout]) -> str:
    tops = [0, *accumulate((layout.nodes[-1].height + 1) * _ROW for layout in layouts)]
    trees = "".join(_svg_tree(*placed) for placed in zip(layouts, tops[1:], strict=True))
    columns = max((layout.width for layout in layouts), default=0)
    return svg_document(trees, columns, tops[-1], "middle")


def _svg_tree(layout: _Layout, bottom: int) -> str:
    def place(node: _Node) -> tuple[float, int]:
        """The middle of the node's baseline."""
        return round((node.column + 1.5) * COLUMN, 1), bottom - FONT - node.height * _ROW

    lines, texts = [], []
    for node in layout.nodes:
        x, y = place(node)
        style = LABEL_STYLE if node.children else 'font-weight="bold"'
        texts.append(f'<text x="{x}" y="{y}" {style}>{html.escape(node.text)}</text>')
        for child_x, child_y in map(place, node.children):
            lines.append(f"M{x} {y + 5}L{child_x} {y + _ROW - FONT}V{child_y - FONT}")
    return f'<g><path d="{"".join(lines)}" fill="none" stroke="#777"/>{"".join(texts)}</g>\n'
