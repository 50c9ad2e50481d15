"""Where `__init__.pyi` finds `convert`, which lives beside the foreign readers."""

from egi_cli.formats.foreign.conversion import convert

__all__ = ["convert"]
