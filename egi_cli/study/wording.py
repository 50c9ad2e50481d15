"""The verdict in plain words, for the terminal and the report. It says no more than is shown."""

from collections.abc import Iterator

from egi_cli.study.verdict import FEWEST_MESSAGES, LEAST_SAVING, PLAIN_SHAPES, Verdict

SHOWS = {
    "random": "symbols are used unevenly",
    "shuffled": "order matters",
    "positional": "symbols depend on each other",
    "markov": "it reaches past the neighbour",
}
"""What beating each baseline shows."""
KEEPS = {
    "random": "the lengths and the set of symbols",
    "shuffled": "each message’s symbols, in any order",
    "positional": "each symbol’s count at each position",
    "markov": "each pair of neighbours’ count at each position",
}
TREES = {
    "ccl": "CCL",
    "diora": "DIORA",
    "flat": "flat",
    "left": "left-branching",
    "right": "right-branching",
}
_HEADLINES = {
    None: "No structure found: the language beats none of the baselines.",
    "random": "Symbols are used unevenly, but nothing shows that their order matters.",
    "shuffled": "Order matters, but nothing shows that symbols depend on each other.",
    "positional": "Symbols depend on each other, but nothing shows more than neighbours at work.",
    "markov": "Symbols depend on each other, also past their neighbours.",
}
_FEW_MESSAGES = 300
_CROWDED = 0.5
_CLEAR_SAVING = 0.05


def headline(verdict: Verdict) -> str:
    """The finding in brief, from the highest baseline that the language beats."""
    usage = verdict.usage
    if usage.too_few:
        finding = (
            "There are too few distinct messages to tell"
            f" ({usage.distinct}; it takes {FEWEST_MESSAGES})."
        )
    elif verdict.hierarchy:
        finding = "There is evidence of hierarchy: symbols depend on each other, and brackets help."
    else:
        finding = _HEADLINES[verdict.beats[-1] if verdict.beats else None]
    return f"The language has collapsed. {finding}" if usage.collapsed else finding


def caveats(verdict: Verdict) -> list[str]:
    """What a reader must know before quoting the headline."""
    return [*_on_usage(verdict), *_on_baselines(verdict), *_on_trees(verdict)]


def count(number: int, thing: str) -> str:
    """
    >>> count(1, "rule"), count(2000, "word class")
    ('1 rule', '2,000 word classes')
    """
    return f"{number:,} {thing}{'' if number == 1 else 'es' if thing.endswith('s') else 's'}"


def _on_usage(verdict: Verdict) -> Iterator[str]:
    usage = verdict.usage
    if usage.collapsed:
        top = ("one", "two", "three")[min(usage.distinct, 3) - 1]
        yield f"{usage.top_share:.0%} of the messages sent are copies of just {top}."
    if usage.longest == 1:
        yield "Every message is a single symbol, so there is no order to test."
    if FEWEST_MESSAGES <= usage.distinct < _FEW_MESSAGES and "markov" not in verdict.beats:
        yield (
            f"{usage.distinct} distinct messages are too few to rule structure out:"
            " its rules may cost more than they save on so little."
        )


def _on_baselines(verdict: Verdict) -> Iterator[str]:
    missed = "positional" not in verdict.beats and verdict.ngram_saving >= _CLEAR_SAVING
    if missed and verdict.usage.distinct >= _FEW_MESSAGES:
        yield (
            f"An n-gram model saves {verdict.ngram_saving:.0%} of a per-position model’s held-out"
            " bits, so symbols may depend on each other in ways that cost a grammar too many rules."
        )
    crowded = [c for c in verdict.comparisons if c.overlap >= _CROWDED and not c.beaten]
    if crowded:
        names = ", ".join(comparison.baseline for comparison in crowded)
        yield (
            f"Some baselines have little room to differ ({names}):"
            " most of their messages are in the language itself."
        )


def _on_trees(verdict: Verdict) -> Iterator[str]:
    parser = TREES[verdict.parser]
    if verdict.one_shape:
        which = "every message" if verdict.same_shape == 1 else "nearly every message"
        lengths = "" if verdict.usage.shortest == verdict.usage.longest else " of a length"
        yield f"{parser} gave {which}{lengths} one shape, whatever its symbols."
    if "positional" not in verdict.beats:
        return
    plain = TREES[min(PLAIN_SHAPES, key=verdict.scores.__getitem__)]
    if verdict.parser_saving >= LEAST_SAVING:
        saving = f"{parser}’s trees save {verdict.parser_saving:.1%} over the best plain shape"
        yield f"{saving} ({plain})" + ("." if verdict.hierarchy else _UNLESS_MARKOV)
    else:
        yield (
            f"{parser}’s trees do not beat plain {plain} ones, so this does not show nested"
            " phrases: memorised strings with noise could do as well."
        )


_UNLESS_MARKOV = ", but a chain of neighbours explains the language as well."
