"""`egi parse-pcfg`"""

import logging

import click

from egi_cli.cli import options

log = logging.getLogger(__name__)


@click.command("parse-pcfg")
@click.argument("grammar", type=options.INPUT_FILE)
@options.piped_argument("messages")
@options.output
def command(grammar: str, messages: str, output: str) -> None:
    """Write each message's most probable parse.

    GRAMMAR is any PCFG in NLTK's notation. A message that it cannot parse keeps its line, as
    (NOPARSE a b c).

    \b
    Examples:
      egi parse-pcfg grammar.pcfg unseen.txt > unseen.trees
      echo 3 7 7 | egi parse-pcfg grammar.pcfg | egi draw
    """
    from egi_cli.chart import ChartParser
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.grammar import read_grammar
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.treebank import write_treebank

    parser, corpus = ChartParser(read_grammar(grammar)), read_messages(messages)
    with progress_bar() as progress:
        trees = parser.best_parses(corpus, progress=progress)
    write_treebank(trees, output)
    if missed := int((~trees.parsed).sum()):
        log.info("no parse for %s of %s messages", f"{missed:,}", f"{len(trees):,}")
