"""`egi split`"""

from pathlib import Path

import click

from egi_cli.cli import options, splitting


@click.command("split")
@options.piped_argument("messages")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for induction.txt and held-out.txt.",
)
@splitting.fraction
@splitting.cap
@click.option(
    "--pool",
    type=click.IntRange(1, 10**18),
    metavar="N",
    help="Draw N induction messages, with replacement and by frequency; keep the distinct ones.",
)
@click.option(
    "--pool-seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Draw another pool, and hold the same messages out.",
)
@click.option(
    "--meanings",
    type=options.INPUT_FILE,
    help="Part these too, into induction.meanings.csv and held-out.meanings.csv.",
)
@options.seed
def command(
    messages: str,
    out: Path,
    fraction: float,
    cap: int | None,
    pool: int | None,
    pool_seed: int,
    meanings: str | None,
    seed: int,
) -> None:
    """Part messages into an induction and a held-out set.

    Repeats are dropped and the rest shuffled, so that no message is in both sets.

    \b
    Examples:
      egi split messages.txt --out parts/
      egi baseline structured -V 27 -L 5 | egi split --fraction 0.8 --cap 2000 --out parts/
      egi split messages.txt --pool 500 --pool-seed 1 --out pool/
    """
    from egi_cli.core.meanings import check_aligned
    from egi_cli.formats.meanings import read_meanings
    from egi_cli.formats.messages import read_messages
    from egi_cli.formats.splits import MEANING_FILES, MESSAGE_FILES, write_split
    from egi_cli.languages.splits import split

    options.refuse_overwriting(out / name for name in MESSAGE_FILES + MEANING_FILES)
    corpus = read_messages(messages)
    table = read_meanings(meanings) if meanings else None
    if table:
        check_aligned(corpus, table)
    parts = split(corpus, fraction=fraction, cap=cap, pool=pool, pool_seed=pool_seed, seed=seed)
    write_split(corpus, table, parts.rows, out)
