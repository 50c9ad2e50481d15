"""The steps of a study, each of which leaves a file and is skipped if it is up to date."""
