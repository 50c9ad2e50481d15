"""Drawing messages from a PCFG."""

import logging

import numpy as np

from egi_cli.core.arrays import gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import Grammar
from egi_cli.core.limits import MAX_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.languages.kernels.derivations import Rules, derive

log = logging.getLogger(__name__)

_BATCH_SYMBOLS = 1 << 20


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
        drawn, failed = derive(rules, rng, stack, room, lengths[done:])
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


def _index(grammar: Grammar) -> Rules:
    possible = np.flatnonzero(grammar.probabilities > 0)
    order = possible[np.argsort(grammar.lhs[possible], kind="stable")]
    positions, offsets = gather(grammar.offsets, order)
    of_label = offsets_of(np.bincount(grammar.lhs[order], minlength=len(grammar.labels)))
    cumulative = np.append(0.0, np.cumsum(grammar.probabilities[order]))
    return Rules(of_label, cumulative, grammar.rhs[positions], offsets)
