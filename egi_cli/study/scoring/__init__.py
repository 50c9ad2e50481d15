"""`score`: the figures of one `language`, and a row of them for each file of a `sweep`."""
