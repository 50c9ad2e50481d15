"""Labelling trees by Bayesian model merging (Stolcke and Omohundro 1994; Borensztajn and Zuidema
2007), as van der Wal et al. (2020) use it.

The labels should minimise the bits that the grammar takes plus the bits that the labelled trees
take under it. Merging alone is the published search. The default `search` has two more `moves`,
which split labels and relabel subtrees.
"""

from egi_cli.induction.bmm.labelling import label_bmm

__all__ = ["label_bmm"]
