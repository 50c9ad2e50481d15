"""A study as tables: those for the terminal, and those about several languages."""

from collections.abc import Iterator

from egi_cli.core.lexicon import Lexicon
from egi_cli.formats.drawing import draw
from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.study import columns
from egi_cli.study.reporting.records import REPORT, Study
from egi_cli.study.running.language import Findings
from egi_cli.study.summary.tables import statistics_tables, summary_tables

_AGAINST_BASELINES = (
    "bits_per_message",
    "gdl",
    "induction_ddl",
    "held_out_ddl",
    "held_out_coverage",
    "overgeneration",
    "preterminals",
)
_LINES, _ENTRIES = 12, 6  # shown in the terminal


def terminal_tables(study: Study) -> Iterator[Table]:
    several = len(study.languages) > 1
    for findings in study.in_order:
        lines = [findings.headline, *(f"- {caveat}" for caveat in findings.caveats)]
        yield Table(f"{findings.name}: {findings.verdicts.usage}", [], [[line] for line in lines])
        if not several:
            yield _grammar_table(findings)
            yield from _lexicon_tables(findings.lexicon) if findings.lexicon else ()
            yield from (table for claim in findings.claims if claim.brief for table in claim.tables)
    if several:
        yield overview_table(study)
    yield from [*contrast_tables(study), *baseline_tables(study)]
    yield Table(f"The report is {study.folder / REPORT}", [], [])


def overview_table(study: Study) -> Table:
    """A row for each language."""
    rows = []
    for findings in study.in_order:
        usage, syntax, meaning, structure = findings.verdicts
        rows.append(
            [
                findings.name,
                number(usage.distinct),
                meaning.kind or MISSING,
                number(findings.verdicts.compositionality, 2),
                "collapsed" if usage.collapsed else syntax.kind or MISSING,
                number(structure, 2),
                percent(syntax.saving if syntax.kind else None),
            ]
        )
    header = [
        "language",
        "distinct",
        "meaning",
        "compositionality",
        "syntax",
        "structure",
        "saving",
    ]
    note = (
        "Structure is the share of bits that a grammar saves over independent symbols, and"
        " saving is over the shortest finite-state grammar."
    )
    return Table("", header, rows, "lrlrlrr", note)


def contrast_tables(study: Study) -> list[Table]:
    return summary_tables(study.contrasts) if study.contrasts else []


def baseline_tables(study: Study) -> list[Table]:
    """Each group against its baselines."""
    shown = [s for s in study.statistics if s.measure in _AGAINST_BASELINES]
    return list(statistics_tables(shown, columns.EPOCH))


def _grammar_table(findings: Findings) -> Table:
    grammar = findings.verdicts.syntax.free.grammar
    lines = draw(grammar).splitlines()
    note = f"The report shows more of its {len(grammar):,} rules." * (len(lines) > _LINES)
    return Table("The grammar", [], [[line] for line in lines[:_LINES]], note=note)


def _lexicon_tables(lexicon: Lexicon) -> Iterator[Table]:
    """The commonest reliable forms of each attribute, if there are any."""
    rows = []
    for attribute in lexicon.attributes:
        own = [e for e in lexicon.entries if e.reliable and list(e.meaning) == [attribute.name]]
        own.sort(key=lambda entry: -entry.count)
        shown = [f"{' '.join(e.form)} = {e.meaning[attribute.name]}" for e in own[:_ENTRIES]]
        more = [f"and {len(own) - _ENTRIES:,} more"] * (len(own) > _ENTRIES)
        rows += [[attribute.name, ", ".join(shown + more)]] * bool(own)
    if rows:
        yield Table("The lexicon", [], rows, "ll")
