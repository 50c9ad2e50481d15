"""Percent-escapes for the few characters that a format cannot hold inside a symbol."""

import re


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
