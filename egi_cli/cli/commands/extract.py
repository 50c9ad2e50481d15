"""`egi extract`"""

import click

from egi_cli.cli import neural, options


@click.command("extract")
@click.argument("run", type=click.Path())
@options.distinct
@click.option("--drop-empty", is_flag=True, help="Leave out empty messages and their meanings.")
@options.meanings_out
@neural.device
@neural.precision
@options.output
def command(
    run: str,
    distinct: bool,
    drop_empty: bool,
    meanings_out: str | None,
    device: str,
    precision: str,
    output: str,
) -> None:
    """Write the messages of a trained game.

    The sender of RUN's best epoch describes each test image, always with its likeliest symbol.
    An empty message is written as <empty>. A meaning is the image's shape, colour, size, row and
    column. A run that trained in float32 is also read in float32.

    \b
    Examples:
      egi extract run -o messages.txt --meanings-out meanings.csv
      egi extract run --distinct | egi parse-ccl | egi label-bmm
    """
    neural.prepare_torch()
    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.files import all_or_none
    from egi_cli.formats.meanings import write_meanings
    from egi_cli.formats.messages import write_messages
    from egi_cli.game.extraction import extract

    with neural.memory_errors(), progress_bar() as progress:
        corpus, meanings = extract(
            run,
            distinct=distinct,
            drop_empty=drop_empty,
            device=device,
            precision=precision,
            progress=progress,
        )
    with all_or_none():
        if meanings_out:
            write_meanings(meanings, meanings_out)
        write_messages(corpus, output)
