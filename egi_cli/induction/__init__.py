"""Grammar induction: from trees or from a grammar to a better grammar."""
