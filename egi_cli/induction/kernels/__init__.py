"""The compiled moves that `label-bmm` and `induce` share.

Labelled trees are a `forest` of shared subtrees, from which a counted grammar is read. `merging`
needs only the counts. Splitting into `halves` and `relabelling` keep the brackets, and choose
among alternative labellings held in a `lattice`.
"""
