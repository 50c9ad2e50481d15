"""Turning a grammar that describes its messages into one that predicts new ones."""

from egi_cli.induction.refine.refinement import refine

__all__ = ["refine"]
