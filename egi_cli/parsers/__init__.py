"""Unsupervised parsers: messages in, unlabelled trees out."""
