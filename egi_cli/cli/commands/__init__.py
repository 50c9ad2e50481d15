"""One module per command. Each imports the library in its body, to keep start-up short."""
