"""`egi split`"""

from pathlib import Path

import click

from egi_cli.cli import options


@click.command("split")
@options.piped_argument("messages")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for induction.txt and held-out.txt.",
)
@click.option(
    "--fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    metavar="F",
    help="The share of the distinct messages to induce from.",
)
@click.option(
    "--cap",
    type=click.IntRange(min=1),
    metavar="N",
    help="At most this many for induction, and held-out messages in proportion.",
)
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
@options.seed
def command(
    messages: str,
    out: Path,
    fraction: float,
    cap: int | None,
    pool: int | None,
    pool_seed: int,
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
    from egi_cli.formats.messages import read_messages, write_messages
    from egi_cli.languages.splits import split

    corpus = read_messages(messages)
    outputs = out / "induction.txt", out / "held-out.txt"
    if Path(messages).resolve() in map(Path.resolve, outputs):
        raise click.UsageError(f"{messages} would be overwritten; choose another folder for --out")
    parts = split(corpus, fraction=fraction, cap=cap, pool=pool, pool_seed=pool_seed, seed=seed)
    out.mkdir(parents=True, exist_ok=True)
    write_messages(parts.induction, outputs[0])
    write_messages(parts.held_out, outputs[1])
