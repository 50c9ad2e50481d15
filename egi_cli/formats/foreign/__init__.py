"""Files that other programs wrote. Each is read as a `Table`, which `conversion` makes messages."""
