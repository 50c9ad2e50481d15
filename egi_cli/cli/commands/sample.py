"""`egi sample`"""

import click

from egi_cli.cli import options
from egi_cli.core.limits import MAX_LENGTH, MAX_MESSAGES


@click.command("sample")
@options.piped_argument("grammar")
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, MAX_MESSAGES),
    default=100,
    metavar="N",
    help="How many messages to draw.",
)
@click.option(
    "--max-length",
    type=click.IntRange(1, MAX_LENGTH),
    default=MAX_LENGTH,
    metavar="N",
    help="Draw again when a message grows past this many symbols.",
)
@options.seed
@options.output
def command(grammar: str, count: int, max_length: int, seed: int, output: str) -> None:
    """Draw random messages from a grammar.

    Messages are drawn independently, each with its probability under the grammar, so they can
    repeat.

    \b
    Examples:
      egi sample grammar.pcfg -n 1000 > invented.txt
      egi parse-ccl messages.txt | egi label-bmm | egi sample -n 5
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.grammar import read_grammar
    from egi_cli.formats.messages import write_messages
    from egi_cli.languages.sampling import sample

    with progress_bar() as progress:
        pcfg = read_grammar(grammar)
        messages = sample(pcfg, count, max_length=max_length, seed=seed, progress=progress)
    write_messages(messages, output)
