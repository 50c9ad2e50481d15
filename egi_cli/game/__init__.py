"""The referential game in which two agents invent a language (van der Wal et al. 2020, §3.1)."""
