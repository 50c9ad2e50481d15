"""The figures behind a verdict, as the tables that both the terminal and the report show."""

from collections.abc import Iterator, Sequence

from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.languages.baselines import BASELINES
from egi_cli.study.language import Findings
from egi_cli.study.summary import Statistic
from egi_cli.study.summary_tables import statistics_tables
from egi_cli.study.verdict import Comparison, Usage
from egi_cli.study.wording import SHOWS, TREES, count

_MAIN_MEASURES = (
    "bits_per_message",
    "gdl",
    "induction_ddl",
    "held_out_ddl",
    "held_out_coverage",
    "overgeneration",
    "preterminals",
)
_BEATEN = "✓"
_SAVED = "Bits saved on each message, ± the 99% prediction bound from the baseline’s replicates."


def size(usage: Usage) -> str:
    lengths = " to ".join(map(str, sorted({usage.shortest, usage.longest})))
    messages, symbols = count(usage.messages, "message"), count(usage.symbols, "symbol")
    return f"{messages}, {usage.distinct:,} distinct, of length {lengths}, over {symbols}"


def baselines_table(findings: Findings) -> Table:
    verdict = findings.verdict
    rows = [
        [
            c.baseline,
            number(c.mean, 2),
            _saved(c),
            f"yes: {SHOWS[c.baseline]}" if c.beaten else "no",
        ]
        for c in verdict.comparisons
    ]
    title = f"The language costs {verdict.score:.2f} bits a message, with its grammar"
    return Table(title, ["baseline", "bits", "saved", "beaten?"], rows, "lrrl", _SAVED)


def grammar_table(findings: Findings) -> Table:
    title = f"The cheapest grammar, from {TREES[findings.cheapest.trees]} trees"
    return Table(title, [], list(_grammar_facts(findings)), "ll")


def overview_table(languages: Sequence[Findings]) -> Table:
    """A row for each language."""
    rows = []
    for findings in languages:
        verdict, measures = findings.verdict, findings.cheapest.measures
        savings = [f"{_saved(c)} {_BEATEN if c.beaten else '✗'}" for c in verdict.comparisons]
        fit = percent(measures["held_out_coverage"]), percent(measures["overgeneration"])
        figures = number(verdict.usage.distinct), number(verdict.score, 2)
        rows.append([findings.name, *figures, *(savings or [MISSING] * len(BASELINES)), *fit])
    header = ["language", "distinct", "bits", *BASELINES, "coverage", "overgeneration"]
    return Table("", header, rows, note=f"{_SAVED} {_BEATEN} marks a baseline that is beaten.")


def group_tables(statistics: Sequence[Statistic]) -> list[Table]:
    return list(statistics_tables([s for s in statistics if s.measure in _MAIN_MEASURES]))


def _saved(comparison: Comparison) -> str:
    return f"{number(comparison.saved, 2)} ± {number(comparison.uncertainty, 2)}"


def _grammar_facts(findings: Findings) -> Iterator[list[str]]:
    measures, models, scores = findings.cheapest.measures, findings.models, findings.verdict.scores
    ranked = sorted(scores, key=scores.__getitem__)
    yield ["bits by trees", ", ".join(f"{TREES[trees]} {scores[trees]:.2f}" for trees in ranked)]
    if models:
        yield [
            "held-out bits",
            f"{number(measures['held_out_backed_off_bits'], 2)}; uniform {models.uniform:.2f},"
            f" per-position {models.per_position:.2f}, {models.ngram_model} {models.ngram:.2f}",
        ]
        covered = f"{percent(measures['held_out_coverage'])} of held-out messages"
        yield ["coverage", f"{covered} ({measures['held_out_messages']:,})"]
    if measures["overgeneration"] is not None:
        outside = "of random messages outside the language"
        yield ["overgeneration", f"{percent(measures['overgeneration'])} {outside}"]
    yield ["word classes", _classes(measures["word_classes"])]
    rules = count(measures["rules"], "rule")
    yield ["recursion", f"in {measures['recursive_rules'] or 'none'} of {rules}"]


def _classes(classes: Sequence[Sequence[str]], most: int = 5) -> str:
    shown = [f"{{{' '.join([*c[:8], *'…' * (len(c) > 8)])}}}" for c in classes[:most]]
    more = [f"and {len(classes) - most} more"] * (len(classes) > most)
    return " ".join(shown + more) or "none: no two symbols share a preterminal"
