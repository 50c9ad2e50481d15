"""Joining symbols into words."""

from egi_cli.languages.segmentation.segmenting import METHODS, Segmentation, segment, unsegment

__all__ = ["METHODS", "Segmentation", "segment", "unsegment"]
