"""`egi segment`"""

import logging

import click

from egi_cli.cli import options

log = logging.getLogger(__name__)


@click.command("segment")
@options.piped_argument("messages")
@click.option(
    "--method",
    type=click.Choice(["entropy", "bpe"]),
    default="entropy",
    help="Start from Harris's branching entropy, or from byte-pair encoding.",
)
@click.option("--model", type=options.INPUT_FILE, help="Use the words saved here; learn none.")
@click.option("--model-out", type=options.OUTPUT_FILE, help="Also save the words, for --model.")
@click.option("--undo", is_flag=True, help="Take the words of segmented messages apart again.")
@options.seed
@options.output
def command(
    messages: str,
    method: str,
    model: str | None,
    model_out: str | None,
    undo: bool,
    seed: int,
    output: str,
) -> None:
    """Join symbols into words, reversibly.

    A word is written as its symbols with _ between them. The inventory of words is the one that
    describes the distinct messages in the fewest bits, spelling included, so a language without
    words comes out as it went in.

    \b
    Examples:
      egi segment messages.txt | egi parse-ccl | egi label-bmm
      egi segment messages.txt --model-out words.model > words.txt
      egi segment unseen.txt --model words.model | egi segment --undo
    """
    options.refuse_together("model", ["method"], "which has its words already")
    options.refuse_together("undo", ["method", "model", "model_out"], "which needs no inventory")

    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.inventory import read_inventory, write_inventory
    from egi_cli.formats.messages import read_messages, write_messages

    corpus = read_messages(messages)
    inventory = read_inventory(model) if model else None

    from egi_cli.languages.segmentation import segment, unsegment

    if undo:
        write_messages(unsegment(corpus), output)
        return
    with progress_bar() as progress:
        found = segment(corpus, method=method, inventory=inventory, seed=seed, progress=progress)
    log.info(
        f"{len(found.words):,} words, {len(corpus.tokens) / len(found.corpus.tokens):.2f} symbols"
        f" long on average; {found.bits:,.0f} bits ({found.inventory_bits:,.0f} of them to spell"
        f" joined words) against {found.unsegmented_bits:,.0f} unsegmented"
    )
    with all_or_none():
        if model_out:
            write_inventory(found.inventory, model_out)
        write_messages(found.corpus, output)
