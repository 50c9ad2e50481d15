"""How many bits a grammar needs for messages."""

import math
from dataclasses import replace

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats
from egi_cli.core.corpus import Corpus
from egi_cli.core.grammar import Grammar

_LEAVE_OUT_TRIALS = 2000


def total_dl(grammar_bits: float, best_bits: Floats) -> float | None:
    """GDL plus the bits of the messages' best parses; None unless all of them parse."""
    total = grammar_bits + float(best_bits.sum())
    return total if math.isfinite(total) else None


def back_off(bits: Floats, weight: float, induction: Corpus, held_out: Corpus) -> float:
    """The mean cost when these costs are mixed with the unigram model's, which gets `weight`."""
    unigram = math.log2(weight) - unigram_bits(induction, held_out)
    return float(-np.logaddexp2(math.log2(1 - weight) - bits, unigram).mean())


def miss_rate(grammar: Grammar, induction: Corpus, uses: Floats) -> float:
    """Estimate from the induction set alone how often a new message will have no parse.

    Had a message been left out, the rules that only its best parse `uses` would not be in the
    grammar. So, as in Good-Turing estimation, count the messages that fail without such rules.
    """
    trials = induction.take(np.arange(0, len(induction), -(-len(induction) // _LEAVE_OUT_TRIALS)))
    reduced = replace(grammar, probabilities=np.where(uses == 1, 0, grammar.probabilities))
    misses = int((~ChartParser(reduced).recognises(trials)).sum())
    return (misses + 1) / (len(trials) + 2)


def unigram_bits(induction: Corpus, messages: Corpus) -> Floats:
    """Costs under a model that draws a length and then that many independent symbols.

    Symbol counts get one added, and all unknown symbols count as one more symbol. Length counts
    get one more message, spread geometrically over all lengths.
    """
    counts = np.append(np.bincount(induction.tokens), 0) + 1  # an unknown symbol's token is -1
    symbol_bits = -np.log2(counts / counts.sum())[messages.tokens_in(induction.symbols)]
    lengths, stop = messages.lengths, 1 / (induction.lengths.mean() + 1)
    seen = np.bincount(induction.lengths, minlength=lengths.max() + 1)[lengths]
    spread = math.log2(stop) + (lengths - 1) * math.log2(1 - stop)
    with np.errstate(divide="ignore"):
        length_bits = math.log2(len(induction) + 1) - np.logaddexp2(np.log2(seen), spread)
    return length_bits + np.add.reduceat(symbol_bits, messages.offsets[:-1])
