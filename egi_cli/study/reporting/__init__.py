"""A finished study, for programs, for the terminal and as a page."""
