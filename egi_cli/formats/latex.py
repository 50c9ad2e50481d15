"""Tables as LaTeX that needs only `\\usepackage{booktabs}`. Whatever is in a cell stays text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from egi_cli.formats.tables import Table, printable

_PAGE_ROWS = 40  # a float cannot run on to a second page
_WAITING_FLOATS = 16  # LaTeX stops when too many wait for a place
_SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after `\\` or a rule, these would be options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "<": "$<$",
    ">": "$>$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "’": "'",
    "…": r"\dots{}",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
}
_LATIN = re.compile("[ -~ßæœøłÆŒØŁ]|[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]")
_MINUS = re.compile(r"(?:^|(?<=[\[ =]))-(?=\d)")


def format_latex(tables: Sequence[Table]) -> str:
    """A `table` float for each, with its title and note as the caption."""
    floats = [
        "\n".join(_float(table, table.rows[first : first + _PAGE_ROWS], continued=first > 0))
        for table in tables
        for first in range(0, len(table.rows), _PAGE_ROWS)
    ]
    for place in range(_WAITING_FLOATS, len(floats), _WAITING_FLOATS):
        floats[place] = "\\clearpage\n" + floats[place]
    return "% Needs \\usepackage{booktabs}.\n" + "\n\n".join(floats) + "\n"


def escape(text: str) -> str:
    r"""Text that typesets as itself. Where pdfTeX has no glyph it shows the code point.

    >>> print(escape("a_b & -0.5 ± 1%"))
    a\_b \& $-$0.5 $\pm$ 1\%
    """
    signs = _MINUS.sub("−", unicodedata.normalize("NFC", printable(text)))
    return "".join(
        _spell(sign, after) for sign, after in zip(signs, [*signs[1:], ""], strict=False)
    )


def _spell(sign: str, after: str) -> str:
    if sign in _SPELLINGS:
        return _SPELLINGS[sign]
    if sign in "-'," and after == sign:  # no ligature
        return sign + "{}"
    if sign <= "ž" and _LATIN.fullmatch(unicodedata.normalize("NFD", sign)):
        return sign
    return rf"\ifdefined\Umathchar {sign}\else(U+{ord(sign):04X})\fi{{}}"


def _float(table: Table, rows: Sequence[Sequence[str]], continued: bool) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"    {' & '.join(map(escape, cells))} \\\\"

    columns = max(map(len, [table.header, *rows]))
    title = table.title.removesuffix(".") + " (continued)" * continued
    yield from (r"\begin{table}[htbp]", r"  \centering\small")
    yield rf"  \caption{{{escape(f'{title}. {table.note}'.strip())}}}\smallskip"
    yield rf"  \begin{{tabular}}{{{(table.align or 'l').ljust(columns, 'r')[:columns]}}}"
    yield r"    \toprule"
    if table.header:
        yield from (line(table.header), r"    \midrule")
    yield from map(line, rows)
    yield from (r"    \bottomrule", r"  \end{tabular}", r"\end{table}")
