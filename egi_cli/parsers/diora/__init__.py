"""DIORA, the inside-outside recursive autoencoder (Drozdov et al. 2019), over GloVe embeddings.

The model and its settings are those of van der Wal et al. (2020). Unlike their scripts, we train
on every length from 3 up, even where it cannot fill a batch, and return a tree for every message.
"""
