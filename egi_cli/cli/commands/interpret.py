"""`egi interpret`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from egi_cli.cli import options
from egi_cli.cli.quantities import quantity_options

if TYPE_CHECKING:
    from egi_cli.formats.tables import Table
    from egi_cli.measures.interpretation import Finding, Interpretation

_TABLE_FINDINGS = 5


@click.command("interpret")
@click.argument("grammar", type=options.INPUT_FILE)
@click.argument("messages", type=options.INPUT_FILE)
@click.argument("meanings", type=options.INPUT_FILE)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    show_default=f"{_TABLE_FINDINGS} in a table, else all",
    help="Report only the strongest findings for each attribute.",
)
@click.option(
    "--permutations",
    type=click.IntRange(min=200, max=100_000),
    default=200,
    metavar="N",
    help="How often to shuffle the meanings for the baseline.",
)
@click.option(
    "--meaning-distance",
    type=click.Choice(["hamming", "euclidean", "manhattan", "cosine"]),
    show_default="euclidean with numeric attributes, else hamming",
    help="For topographic similarity. All but hamming read every column of numbers as numbers.",
)
@click.option(
    "--message-distance",
    type=click.Choice(["edit", "levenshtein", "hamming"]),
    default="edit",
    help="For topographic similarity. edit is levenshtein over the pair's mean length.",
)
@quantity_options
@options.seed
@options.report_format
@options.output
def command(
    grammar: str,
    messages: str,
    meanings: str,
    top: int | None,
    report_format: str,
    output: str,
    **settings: Any,
) -> None:
    """Say which parts of a grammar carry which meanings.

    MEANINGS is a CSV file with a header, a row for each message and a column for each attribute.
    A label, word class or rule is reported if it tells more about an attribute than any part does
    when the meanings are shuffled. Also gives topographic similarity, and positional and
    bag-of-symbols disentanglement.

    \b
    Examples:
      egi interpret grammar.pcfg messages.txt meanings.csv
      egi parse-ccl m.txt | egi label-bmm | egi interpret - m.txt meanings.csv
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.grammar import read_grammar
    from egi_cli.formats.meanings import read_meanings
    from egi_cli.formats.messages import read_messages

    inputs = read_grammar(grammar), read_messages(messages), read_meanings(meanings)

    from egi_cli.measures.interpretation import interpret

    with progress_bar() as progress:
        result = interpret(*inputs, **settings, progress=progress)
    tables = _tables(result, inputs[2].attributes, top or _TABLE_FINDINGS)
    findings = result.strongest(top) if top else result.findings
    write_report(_rows(result, findings, report_format), tables, report_format, output)


def _rows(result: Interpretation, findings: list[Finding], layout: str) -> list[dict[str, Any]]:
    """JSON is one object. CSV has a row for each finding, or one if there are none."""
    whole = result._asdict()
    del whole["findings"]
    rows = [f._asdict() | {"examples": [e._asdict() for e in f.examples]} for f in findings]
    if layout == "json":
        return [whole | {"findings": rows}]
    return [row | whole for row in rows] or [whole]


def _tables(result: Interpretation, attributes: tuple[str, ...], top: int) -> list[Table]:
    from egi_cli.formats.tables import Table, number, percent

    sampled = result.topsim_messages < result.messages
    summary = [
        ["messages", number(result.messages)],
        ["parsed", percent(result.parsed / result.messages)],
        ["topographic similarity", number(result.topsim, 4)],
        ["positional disentanglement", number(result.posdis, 4)],
        ["bag-of-symbols disentanglement", number(result.bosdis, 4)],
    ]
    notes = [f"Topographic similarity is that of a sample of {result.topsim_messages:,}."] * sampled
    if (result.message_distance, result.meaning_distance) != ("edit", "hamming"):
        distances = (
            f"{result.message_distance} for messages, {result.meaning_distance} for meanings"
        )
        notes.append(f"Distances: {distances}.")
    if result.ranges:
        ranges = ", ".join(f"{name} into {count}" for name, count in result.ranges.items())
        notes.append(f"For the other figures, numbers are cut into ranges: {ranges}.")
    tables = [Table("Language", [], summary, note=" ".join(notes))]
    header = ["kind", "part", "uses", "bits", "share", "examples"]
    shown, silent = result.strongest(top), []
    for attribute in attributes:
        rows = [
            [f.kind, f.part, number(f.uses), number(f.bits, 2), percent(f.share), _examples(f)]
            for f in shown
            if f.attribute == attribute
        ]
        more = sum(f.attribute == attribute for f in result.findings) - len(rows)
        if rows:
            tables.append(
                Table(attribute, header, rows, "llrrrl", f"and {more:,} more" * bool(more))
            )
        else:
            silent.append(attribute)
    if silent:
        tables.append(Table("No part beats shuffled meanings for", [], [[", ".join(silent)]]))
    return tables


def _examples(finding: Finding) -> str:
    return ", ".join(f"{e.string} → {e.value} ({e.precision:.0%})" for e in finding.examples[:3])
