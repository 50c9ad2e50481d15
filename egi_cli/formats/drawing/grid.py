"""The grid of characters that pictures are laid out on, and its size in SVG."""

import unicodedata
from functools import lru_cache

COLUMN, FONT = 8.4, 14  # pixels
LABEL_STYLE = 'fill="#3d7cc9"'  # legible on light and dark pages


@lru_cache(maxsize=4096)
def text_width(text: str) -> int:
    """The columns that the text takes on a terminal."""
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - text_width(text))


def svg_document(body: str, columns: int, height: int, anchor: str) -> str:
    """A picture with a column of margin at each side, in the colour of the page's text."""
    width = round((columns + 2) * COLUMN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="monospace" font-size="{FONT}"'
        f' fill="currentColor" text-anchor="{anchor}">\n{body}</svg>\n'
    )
