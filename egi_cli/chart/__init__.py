"""The one chart parser."""
