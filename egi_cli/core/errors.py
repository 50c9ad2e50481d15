"""The one exception that the library raises for bad input."""


class EgiError(Exception):
    """Input that cannot be used. The text is one line: where, what, and the remedy."""


def quote(text: str, width: int = 40) -> str:
    """Shorten and quote a user's text so that it is safe inside a one-line message."""
    return repr(text if len(text) <= width else text[: width - 1] + "…")
