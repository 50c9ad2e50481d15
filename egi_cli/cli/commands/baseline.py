"""`egi baseline`"""

from typing import TYPE_CHECKING, Literal

import click
from click.core import ParameterSource

from egi_cli.cli import options

if TYPE_CHECKING:
    from egi_cli.languages.baselines import Baseline

_KINDS = ["random", "shuffled", "positional", "markov", "structured"]
_USED_BY = {
    "messages": _KINDS[:-1],
    "order": ["markov"],
    **{
        name: ["structured"]
        for name in ("vocabulary", "length", "count", "grammar_out", "trees_out")
    },
}


@click.command("baseline")
@click.argument("kind", type=click.Choice(_KINDS), metavar="KIND")
@options.piped_argument("messages")
@click.option(
    "--order",
    type=click.IntRange(min=0),
    default=1,
    metavar="N",
    help="markov: the symbols before that each symbol depends on.",
)
@click.option(
    "-V",
    "--vocabulary",
    type=click.IntRange(min=4),
    default=13,
    metavar="N",
    help="structured: the number of symbols.",
)
@click.option(
    "-L",
    "--length",
    type=click.IntRange(min=3),
    default=5,
    metavar="N",
    help="structured: the symbols in a message.",
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(min=1),
    metavar="N",
    show_default="the whole language",
    help="structured: draw at most this many distinct messages, uniformly.",
)
@click.option(
    "--grammar-out", type=options.OUTPUT_FILE, help="structured: also write the true grammar here."
)
@click.option(
    "--trees-out", type=options.OUTPUT_FILE, help="structured: also write the true trees here."
)
@options.seed
@options.output
def command(
    kind: "Baseline | Literal['structured']",
    messages: str,
    order: int,
    vocabulary: int,
    length: int,
    count: int | None,
    grammar_out: str | None,
    trees_out: str | None,
    seed: int,
    output: str,
) -> None:
    """Make a language to compare yours with.

    The first four kinds write one message, of the same length, for each distinct message of
    MESSAGES, and never the same one twice. Each keeps more of the language than the one before.

    \b
    KIND is one of:
      random      uniform over the symbols in use
      shuffled    each message's symbols, in a random order
      positional  keeps each symbol's count at each position
      markov      keeps each pair of neighbours' count at each position
      structured  reads nothing: a language with a known grammar

    \b
    Examples:
      egi baseline shuffled messages.txt --seed 1 > shuffled.txt
      egi baseline structured -V 13 -L 5 --grammar-out true.pcfg > structured.txt
    """
    _refuse_unused(kind)

    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.grammar import write_grammar
    from egi_cli.formats.messages import read_messages, write_messages
    from egi_cli.formats.treebank import write_treebank
    from egi_cli.languages.baselines import baseline
    from egi_cli.languages.structured import structured

    if kind != "structured":
        write_messages(baseline(read_messages(messages), kind, order=order, seed=seed), output)
        return
    language = structured(vocabulary, length, count=count, seed=seed)
    with all_or_none():
        if grammar_out:
            write_grammar(language.grammar, grammar_out)
        if trees_out:
            write_treebank(language.trees, trees_out)
        write_messages(language.messages, output)


def _refuse_unused(kind: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        given = context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if given and kind not in _USED_BY.get(parameter.name or "", _KINDS):
            raise click.UsageError(f"`{kind}` has no use for {parameter.get_error_hint(context)}")
