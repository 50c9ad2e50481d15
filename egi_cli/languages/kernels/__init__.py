"""Compiled code, apart from the rest so that other edits do not recompile it."""
