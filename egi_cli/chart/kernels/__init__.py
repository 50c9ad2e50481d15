"""CKY over a block of equally long messages at once, compiled by Numba.

The chart has a *row* for each state and span width that the block reaches. A row holds that
state's score at every start in every message, so a rule is applied to all of them by one loop
that the processor vectorises, while a sparse grammar pays only for the rows that exist.
"""
