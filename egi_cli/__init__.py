"""Find the grammar of a language that neural agents invented."""

__version__ = "0.1.0"
