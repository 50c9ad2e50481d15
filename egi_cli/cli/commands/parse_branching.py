"""`egi parse-branching`"""

from typing import TYPE_CHECKING

import click

from egi_cli.cli import options

if TYPE_CHECKING:
    from egi_cli.parsers.branching import Shape


@click.command("parse-branching")
@options.piped_argument("messages")
@click.option(
    "--shape",
    type=click.Choice(["left", "right", "balanced", "flat", "random"]),
    default="right",
    help="The side that nests; or cut each span in the middle, nowhere, or anywhere.",
)
@options.seed
@options.output
def command(messages: str, shape: "Shape", seed: int, output: str) -> None:
    """Bracket messages in a fixed shape, as a control.

    These trees do not depend on the symbols. A parser has found something only where its trees
    give a cheaper grammar than they do.

    \b
    Examples:
      egi parse-branching messages.txt --shape left | egi label-bmm > left.pcfg
      egi parse-branching messages.txt --shape random --seed 1 -o random.trees
    """
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.treebank import write_treebank
    from egi_cli.parsers.branching import parse_branching

    write_treebank(parse_branching(read_messages(messages), shape, seed), output)
