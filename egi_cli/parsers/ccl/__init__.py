"""The Common Cover Link parser of Seginer (2007), with the default settings of his program.

A link from word x to word y says that x generates the smallest bracket around both, and lies in
it at depth 0, or at depth 1 inside one smaller bracket. Words are read left to right. `linking`
joins each new word to earlier ones, among the links that `links` allows and by the weights that
`scoring` finds in the `lexicon`. The first pass feeds each parse to `learning`; the second turns
it into `brackets`.

Exact ties decide many choices, so all arithmetic is float32 in the program's order, and the rules
marked "as in the original" are kept although they look arbitrary. We depart from it in that
symbols are case-sensitive, none is punctuation by default, and no word is ever printed twice.
"""

from egi_cli.parsers.ccl.parser import parse_ccl

__all__ = ["parse_ccl"]
