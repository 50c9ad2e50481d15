"""The options that `split` and `analyze` share."""

import click

fraction = click.option(
    "--fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    metavar="F",
    help="The share of the distinct messages to induce from.",
)
cap = click.option(
    "--cap",
    type=click.IntRange(min=1),
    metavar="N",
    help="At most this many for induction, and held-out messages in proportion.",
)
