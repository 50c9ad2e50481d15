"""The command line: the only code that prints, exits or uses Click and Rich."""
