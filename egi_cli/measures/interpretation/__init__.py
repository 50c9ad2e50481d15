"""How messages, and the parts of their grammar, relate to meanings."""

from egi_cli.measures.interpretation.findings import Example, Finding, Interpretation, interpret

__all__ = ["Example", "Finding", "Interpretation", "interpret"]
