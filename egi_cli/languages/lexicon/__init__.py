"""What the pieces of messages mean: learning a lexicon, and translating with it."""
