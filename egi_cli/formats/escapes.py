"""Reversible escapes for what a format, or a spreadsheet, would not take as plain text."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


class Escapes:
    """Writes each reserved character as `%XX`, and `%` itself only where it would be misread.

    >>> brackets = Escapes("()")
    >>> [brackets.escape(symbol) for symbol in (":-)", "50%", "%29")]
    [':-%29', '50%', '%2529']
    """

    def __init__(self, reserved: str) -> None:
        codes = "|".join(f"{ord(character):02X}" for character in reserved + "%")
        self._reserved = re.compile(f"[{re.escape(reserved)}]")
        self._lookalike = re.compile(f"%(?={codes})")
        self._escaped = re.compile(f"%({codes})")

    def escape(self, symbol: str, *, reserved: bool = True) -> str:
        """The written form. With `reserved` off, only text that looks like an escape changes."""
        text = self._lookalike.sub("%25", symbol)
        return self._reserved.sub(lambda m: f"%{ord(m[0]):02X}", text) if reserved else text

    def unescape(self, text: str) -> str:
        return self._escaped.sub(lambda m: chr(int(m[1], 16)), text)


def guard_formula(cell: str) -> str:
    """Put `'` before a cell of text that a spreadsheet might run.

    >>> guard_formula("=1+1"), unguard_formula("'=1+1"), unguard_formula("'tis")
    ("'=1+1", '=1+1', "'tis")
    """
    return "'" + cell if cell.startswith(_FORMULA_STARTS) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
