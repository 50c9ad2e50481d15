"""`summarize`: from rows of results to `runs`, their `groups`, `statistics` and `tables`."""
