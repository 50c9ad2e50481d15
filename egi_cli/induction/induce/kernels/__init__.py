"""The compiled inner loops of the proposals."""
