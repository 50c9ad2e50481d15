"""Small helpers for sentences."""


def count(number: int, thing: str) -> str:
    """
    >>> count(1, "rule"), count(2000, "word class")
    ('1 rule', '2,000 word classes')
    """
    return f"{number:,} {thing}{'' if number == 1 else 'es' if thing.endswith('s') else 's'}"
