"""`egi label-bmm`"""

import click

from egi_cli.cli import options


@click.command("label-bmm")
@options.piped_argument("treebank")
@options.search
@click.option("--trees-out", type=options.OUTPUT_FILE, help="Also write the labelled trees here.")
@options.seed
@options.output
def command(treebank: str, search: str, trees_out: str | None, seed: int, output: str) -> None:
    """Label trees by Bayesian model merging; write the grammar.

    Finds labels for the brackets of TREEBANK that make the grammar and the labelled trees
    shortest to describe, and writes the PCFG read off those trees. Labels in the input are
    ignored, and a tree counts as often as it occurs.

    \b
    Examples:
      egi parse-ccl messages.txt | egi label-bmm > grammar.pcfg
      egi label-bmm messages.trees --search paper --trees-out labelled.trees
    """
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.grammar import write_grammar
    from egi_cli.formats.treebank import read_treebank, write_treebank
    from egi_cli.induction.bmm import label_bmm

    trees = read_treebank(treebank)
    with progress_bar() as progress:
        labelling = label_bmm(trees, search=search, seed=seed, progress=progress)
    with all_or_none():
        if trees_out:
            write_treebank(labelling.trees, trees_out)
        write_grammar(labelling.grammar, output)
