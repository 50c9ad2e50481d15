"""The only code that knows a file format: one reader and one writer for each."""
