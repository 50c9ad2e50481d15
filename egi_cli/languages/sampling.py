"""Drawing messages from a PCFG."""

import logging
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from egi_cli.core.arrays import Floats, Ids, Indices, gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import START, Grammar
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent

log = logging.getLogger(__name__)

_BATCH_SYMBOLS = 1 << 20
_PATIENCE = 30_000_000  # rule applications in a row that may lead to no message
_CYCLE_STEPS = 100_000  # unary rules in a row, past the longest chain, that count as endless


class _Rules(NamedTuple):
    """Rules sorted by label, with running totals of each label's probabilities."""

    of_label: Indices
    cumulative: Floats
    rhs: Ids
    offsets: Indices


def sample(
    grammar: Grammar,
    count: int = 100,
    *,
    max_length: int = MAX_LENGTH,
    seed: int = 0,
    progress: Progress = silent,
) -> Corpus:
    """Draw independent messages, each with its probability under the grammar.

    A derivation that outgrows `max_length` symbols, as endless ones do, is dropped and drawn
    again. The messages then follow the grammar's distribution given that they are no longer.
    """
    if count < 1 or not 1 <= max_length <= MAX_LENGTH:
        raise EgiError(f"ask for at least one message, of at most 1 to {MAX_LENGTH:,} symbols")
    rules, rng = _index(grammar), np.random.default_rng(seed)
    stack = np.empty(max_length, dtype=np.int32)
    tokens, lengths = [], np.zeros(count, dtype=np.int64)
    done = dropped = 0
    while done < count:
        room = np.empty(_BATCH_SYMBOLS, dtype=np.int32)
        drawn, failed = _draw(rules, rng, stack, room, lengths[done:])
        if not drawn:
            raise EgiError(
                f"the grammar never, or hardly ever, ends a message within {max_length:,} symbols"
            )
        tokens.append(room[: lengths[done : done + drawn].sum()].copy())
        done, dropped = done + drawn, dropped + failed
        progress("Sampling", done, count)
    if dropped:
        note = "dropped %s of %s derivations, which did not end within %s symbols"
        log.info(note, f"{dropped:,}", f"{dropped + count:,}", f"{max_length:,}")
    return Corpus.from_arrays(grammar.symbols, np.concatenate(tokens), offsets_of(lengths))


def _index(grammar: Grammar) -> _Rules:
    possible = np.flatnonzero(grammar.probabilities > 0)
    order = possible[np.argsort(grammar.lhs[possible], kind="stable")]
    positions, offsets = gather(grammar.offsets, order)
    of_label = offsets_of(np.bincount(grammar.lhs[order], minlength=len(grammar.labels)))
    cumulative = np.append(0.0, np.cumsum(grammar.probabilities[order]))
    return _Rules(of_label, cumulative, grammar.rhs[positions], offsets)


@kernel
def _draw(
    rules: _Rules, rng: Generator, stack: Ids, tokens: Ids, lengths: Indices
) -> tuple[int, int]:
    """Draw messages while there is room for them; return how many were drawn and dropped."""
    drawn = dropped = used = wasted = 0
    while drawn < len(lengths) and used + len(stack) <= len(tokens) and wasted < _PATIENCE:
        stack[0] = START
        pending, length, unary = 1, 0, 0
        while pending:
            item = stack[pending - 1]
            if item < 0:
                tokens[used + length] = ~item
                pending, length, unary = pending - 1, length + 1, 0
                continue
            rule = _choose(rules, item, rng.random())
            first, last = rules.offsets[rule], rules.offsets[rule + 1]
            wasted, unary = wasted + 1, unary + 1 if last - first == 1 else 0
            # Every pending item will give at least one symbol.
            too_long = length + pending - 1 + last - first > len(stack)
            if too_long or unary > len(rules.of_label) + _CYCLE_STEPS:
                break
            pending -= 1
            for child in range(last - 1, first - 1, -1):
                stack[pending] = rules.rhs[child]
                pending += 1
        if pending:
            dropped += 1
        else:
            lengths[drawn] = length
            drawn, used, wasted = drawn + 1, used + length, 0
    return drawn, dropped


@subkernel
def _choose(rules: _Rules, label: int, uniform: float) -> int:
    """The rule of a label that a number from 0 to 1 falls on, by bisection."""
    low, high = rules.of_label[label], rules.of_label[label + 1]
    point = rules.cumulative[low] + uniform * (rules.cumulative[high] - rules.cumulative[low])
    while high - low > 1:
        middle = (low + high) // 2
        if rules.cumulative[middle] <= point:
            low = middle
        else:
            high = middle
    return low
