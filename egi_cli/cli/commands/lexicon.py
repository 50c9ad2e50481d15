"""`egi lexicon`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from egi_cli.cli import options
from egi_cli.cli.quantities import quantity_options

if TYPE_CHECKING:
    from egi_cli.core.lexicon import Lexicon

_TABLE_ENTRIES = 40


@click.command("lexicon")
@click.argument("messages", type=options.INPUT_FILE)
@click.argument("meanings", type=options.INPUT_FILE)
@click.option("--model-out", type=options.OUTPUT_FILE, help="Also save the model, for translate.")
@click.option(
    "--gloss-out",
    type=options.OUTPUT_FILE,
    help="Also write each message with its meaning aligned underneath.",
)
@click.option(
    "--words-out",
    type=options.OUTPUT_FILE,
    help="Also write the messages cut into the forms, as segment writes words.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=_TABLE_ENTRIES,
    metavar="N",
    help="Show this many entries in each table. JSON and CSV have all of them.",
)
@quantity_options
@options.seed
@options.report_format
@options.output
def command(
    messages: str,
    meanings: str,
    model_out: str | None,
    gloss_out: str | None,
    words_out: str | None,
    top: int,
    report_format: str,
    output: str,
    **settings: Any,
) -> None:
    """Find the forms of a language and what each means.

    MEANINGS is a CSV file with a header, a row for each message and a column for each attribute.
    A form is a run of symbols, and stands for one value or several. An entry is marked reliable
    if chance cannot explain it, and translation is mostly right where it reads the entry.

    \b
    Examples:
      egi lexicon messages.txt meanings.csv --model-out language.lexicon
      egi lexicon messages.txt meanings.csv --gloss-out glosses.txt --words-out words.txt
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.cli.tables import write_report
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.glosses import write_glosses
    from egi_cli.formats.lexicon import write_lexicon
    from egi_cli.formats.meanings import read_meanings
    from egi_cli.formats.messages import read_messages, write_messages
    from egi_cli.study.reporting.dictionary import dictionary_tables

    inputs = read_messages(messages), read_meanings(meanings)

    from egi_cli.languages.lexicon.learning import lexicon

    with progress_bar() as progress:
        found = lexicon(*inputs, **settings, progress=progress)
    with all_or_none():
        if model_out:
            write_lexicon(found, model_out)
        if gloss_out:
            write_glosses(found, gloss_out)
        if words_out and found.alignment:
            write_messages(found.alignment.words, words_out)
        rows = _rows(found, report_format, settings["seed"])
        write_report(rows, dictionary_tables(found, top), report_format, output)


def _rows(found: Lexicon, layout: str, seed: int) -> list[dict[str, Any]]:
    """JSON is one object. CSV has a row for each entry."""
    from egi_cli import __version__
    from egi_cli.core.lexicon import Entry

    if layout == "csv":
        rows = [entry._asdict() | {"form": " ".join(entry.form)} for entry in found.entries]
        return rows or [dict.fromkeys(Entry._fields)]
    order, usual = found.order()
    whole = {
        "entries": [entry._asdict() for entry in found.entries],
        "attributes": [attribute._asdict() for attribute in found.attributes],
        "messages": found.messages,
        "order": order,
        "usual_order": usual,
        "strays": {symbol: count for symbol, count in found.strays.items() if count},
        "slips": found.slips,
        "signature": f"egi:{__version__}|seed:{seed}",
    }
    return [whole]
