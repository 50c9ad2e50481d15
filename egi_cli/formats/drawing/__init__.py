"""Pictures of trees and grammars, as text and as SVG."""

from egi_cli.formats.drawing.pictures import draw

__all__ = ["draw"]
