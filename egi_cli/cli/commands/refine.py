"""`egi refine`"""

import click

from egi_cli.cli import options


@click.command("refine")
@click.argument("grammar", type=options.INPUT_FILE)
@options.piped_argument("messages")
@click.option(
    "--max-rules",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    show_default="60000, unless the symbols alone take more",
    help="The most rules to write. Fewer are easier to read and predict less well.",
)
@options.seed
@options.output
def command(grammar: str, messages: str, max_rules: int | None, seed: int, output: str) -> None:
    """Make a grammar that predicts unseen messages better.

    Splits the labels of GRAMMAR and re-estimates it by inside-outside EM, then mixes it with a
    smoothed left-branching grammar, as far as each helps on a validation part of MESSAGES. The
    result parses every message over the known symbols and lengths.

    \b
    Examples:
      egi refine grammar.pcfg induction.txt > refined.pcfg
      egi parse-ccl m.txt | egi label-bmm | egi refine - m.txt --max-rules 2000 > small.pcfg
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.grammar import read_grammar, write_grammar
    from egi_cli.formats.messages import read_messages

    given, corpus = read_grammar(grammar), read_messages(messages)

    from egi_cli.induction.refine import refine

    with progress_bar() as progress:
        refined = refine(given, corpus, max_rules=max_rules, seed=seed, progress=progress)
    write_grammar(refined, output)
