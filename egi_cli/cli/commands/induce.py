"""`egi induce`"""

from typing import Literal

import click

from egi_cli.cli import options


@click.command("induce")
@options.piped_argument("messages")
@click.option("--trees-out", type=options.OUTPUT_FILE, help="Also write the labelled trees here.")
@click.option(
    "--from",
    "given",
    type=options.INPUT_FILE,
    metavar="TREEBANK",
    help="Also start from these trees, with or without labels, for some or all of the messages.",
)
@click.option(
    "--shape",
    type=click.Choice(["any", "finite-state"]),
    default="any",
    help="Finite-state rules have at most one phrasal child, always first or always last.",
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 1000, min_open=True),
    default=1.0,
    metavar="X",
    help="Trade time for bits: 0.1 is a quick look, and 4 takes up to four times as long.",
)
@options.seed
@options.output
def command(
    messages: str,
    trees_out: str | None,
    given: str | None,
    shape: Literal["any", "finite-state"],
    effort: float,
    seed: int,
    output: str,
) -> None:
    """Find the grammar of messages: trees and labels together.

    Searches for the PCFG that describes itself and MESSAGES in the fewest bits, which is the
    total_dl of `egi evaluate`. A message counts as often as it occurs. Read the result with
    `egi draw`.

    \b
    Examples:
      egi induce messages.txt > grammar.pcfg
      egi induce messages.txt --trees-out messages.trees | egi draw
      egi induce messages.txt --shape finite-state --effort 4 > rival.pcfg
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.grammar import write_grammar
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.treebank import read_treebank, write_treebank

    corpus, trees = read_messages(messages), None if given is None else read_treebank(given)

    from egi_cli.induction.induce import induce

    with progress_bar() as progress:
        found = induce(
            corpus, trees=trees, shape=shape, effort=effort, seed=seed, progress=progress
        )
    with all_or_none():
        if trees_out:
            write_treebank(found.trees, trees_out)
        write_grammar(found.grammar, output)
