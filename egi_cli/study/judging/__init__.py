"""From grammars and their costs to claims. Nothing here reads or writes a file."""
