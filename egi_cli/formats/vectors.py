"""Embeddings as text: a symbol and its numbers on each line.

This is GloVe's format. word2vec's has a first line with the numbers of symbols and of dimensions.
"""

import numpy as np

from egi_cli.core.errors import EgiError, quote
from egi_cli.core.vectors import Vectors
from egi_cli.formats.files import FileName, read_text

_LARGEST = 1e30  # leaves float32 room for sums of products


def read_vectors(source: FileName) -> Vectors:
    """Read either format."""
    name, lines = read_text(source)
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not rows:
        raise EgiError(f"{name}: there are no vectors in it")
    if _has_header(name, rows):
        del rows[0]
    values = np.empty((len(rows), len(rows[0][1].split()) - 1), dtype=np.float32)
    first_line: dict[str, int] = {}
    for vector, (number, line) in zip(values, rows, strict=True):
        symbol, *fields = line.split()
        vector[:] = _numbers(fields, len(vector), f"{name}:{number}")
        if first_line.setdefault(symbol, number) != number:
            raise EgiError(
                f"{name}:{number}: {quote(symbol)} has a vector on line {first_line[symbol]}"
            )
    return Vectors(tuple(first_line), values)


def _has_header(name: str, rows: list[tuple[int, str]]) -> bool:
    fields = rows[0][1].split()
    if len(rows) < 2 or len(fields) != 2 or not all(map(str.isdecimal, fields)):
        return False
    stated = int(fields[0]), int(fields[1])
    found = len(rows) - 1, len(rows[1][1].split()) - 1
    if stated != found and found[1] != 1:  # with one dimension, it may be a symbol and its vector
        raise EgiError(
            f"{name}:{rows[0][0]}: the header promises {stated[0]:,} vectors of {stated[1]:,}"
            f" numbers, but there are {found[0]:,} of {found[1]:,}"
        )
    return stated == found


def _numbers(fields: list[str], dimensions: int, where: str) -> list[float]:
    try:
        numbers = list(map(float, fields))
    except ValueError:
        numbers = []
    if not numbers or not all(abs(number) < _LARGEST for number in numbers):
        raise EgiError(
            f"{where}: expected a symbol and then finite numbers, with spaces between them"
            " (GloVe's or word2vec's text format)"
        )
    if len(numbers) != dimensions:
        raise EgiError(f"{where}: {len(numbers)} numbers, but the first vector has {dimensions}")
    return numbers
