"""How grammars and trees show themselves in a notebook.

A notebook asks the value itself for its picture. The value passes the request to the package's
public `draw`, which is bound on first use, so `core` does not know where drawing lives.
"""

import html
from typing import Any

import egi_cli
from egi_cli.core.errors import EgiError

_TREES = 5


class Drawable:
    """Displays as the text that `draw` gives."""

    def _repr_html_(self) -> str | None:
        try:
            picture = self._picture()
        except EgiError:  # too large to draw; the notebook falls back on `repr`
            return None
        return f'<div style="overflow-x: auto">{picture}</div><pre>{html.escape(repr(self))}</pre>'

    def _picture(self: Any) -> str:
        return f"<pre>{html.escape(egi_cli.draw(self))}</pre>"


class DrawableAsSvg(Drawable):
    """Displays as an SVG picture of its first few members."""

    def _picture(self: Any) -> str:
        return egi_cli.draw(self, svg=True, count=_TREES)
