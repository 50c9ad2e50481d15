"""CKY over a block of equally long messages at once, compiled by Numba.

The chart has a *row* for each state and span width that the block reaches. A row holds that
state's score at every start in every message, so a rule is applied to all of them by one loop
that the processor vectorises, while a sparse grammar pays only for the rows that exist.

Take `TOP -> A B B`, `A -> 'a'`, `B -> 'b'`, and a *block* of `a b b` and `b a b`.
Each message is a *lane*. Binarising makes the rule into two *productions* with one more *state*:
`[A B] -> A B` and `TOP -> [A B] B`. Their right sides are the *pairs*. A span's *position* is
`start * 2 + lane`, and these are the rows, with 1 for a span that the state derives:

    position            0  1  2  3  4  5
    symbol there        a  b  b  a  b  b
    A,     width 1      1  .                     A is *anchored*: it only opens a message
    B,     width 1      .  1  1  .  1  1
    [A B], width 2      1  .
    TOP,   width 3      1  .

A state gets a *slot*, its place in the chart, with its first row. To make the row of `[A B]`, the
row of `A` *meets* the row of `B` shifted by one symbol, which is two positions, and the two are
multiplied place by place. Only the first lane has a parse.
"""
