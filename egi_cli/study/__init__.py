"""Many runs at once.

`analysis` goes through `running`, `judging` and `reporting`. `scoring` gives a quick row of figures
for each language, and `summary` compares such rows.
"""
