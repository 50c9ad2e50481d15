"""Labelling trees by Bayesian model merging (Stolcke and Omohundro 1994; Borensztajn and Zuidema
2007), as van der Wal et al. (2020) use it.

The labels should minimise the bits that the grammar takes plus the bits that the labelled trees
take under it. A labelling is a `forest` of shared subtrees, from which `rules` are read.
`merging` alone is the published search. The default `search` has two more `moves`, `splitting`
and `relabelling`, which choose among alternative labellings held in a `lattice`.
"""

from egi_cli.induction.bmm.labelling import Labelling, label_bmm

__all__ = ["Labelling", "label_bmm"]
