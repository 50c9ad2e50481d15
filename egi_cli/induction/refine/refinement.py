"""Choosing and mixing two kinds of grammar on a validation part of the messages.

One kind is the given grammar with its labels split (`estimation`), which is best when its trees
are right. The other is left-branching (`chain`), which assumes nothing and parses everything.
"""

import logging
import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats, offsets_of
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus, symbol_order
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.errors import EgiError
from egi_cli.core.grammar import START, Grammar
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import one_blas_thread
from egi_cli.induction.refine.chain import Alphabet, ChainBuilder, draw_prefixes, fewest_rules
from egi_cli.induction.refine.estimation import Estimate
from egi_cli.induction.refine.network import AHEAD, Padded, Shape, train_network

log = logging.getLogger(__name__)

DEFAULT_RULES = 60_000
_VALIDATION_SHARE, _MOST_VALIDATION = 0.1, 500
_MOST_MESSAGES, _MOST_SYMBOLS = 100_000, 2_000_000  # to train on
_SIZE_STEP = 3  # between the left-branching grammars that are tried
_BITS_PER_DOUBLING = 0.03  # what twice the rules must save, a message
_POLISH = 0.3  # weight of the messages' counts, against the network's

_MOST_SPLITS = 6
_LEAST_GAIN = 0.005  # bits a message, for EM to go on
_CHECKS_TO_DIFFER = 3  # new halves start alike, so at first they gain little
_OPTIMISM = 4  # all later splits might gain this many times what the last one did
_WORK = 6e10  # for splitting, on the parser's clock


class _Candidate(NamedTuple):
    grammar: CountedGrammar
    bits: Floats  # of the validation messages


def refine(
    grammar: Grammar,
    corpus: CorpusLike,
    *,
    max_rules: int | None = None,
    seed: int = 0,
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Grammar:
    """A PCFG that predicts new messages of the corpus's language better than `grammar` does.

    It parses every message over the symbols of both, from the corpus's shortest length to its
    longest. `max_rules` defaults to 60,000, or to the fewest that so many symbols allow.
    """
    corpus = as_corpus(corpus, eos, drop)
    if not len(corpus):
        raise EgiError("there are no messages to refine the grammar on")
    corpus.refuse_longer_than(MAX_CHART_LENGTH, "chart parsing")
    symbols = sorted({*grammar.symbols, *corpus.symbols}, key=symbol_order)
    alphabet = Alphabet.of(symbols, np.bincount(corpus.tokens_in(symbols), minlength=len(symbols)))
    shape = Shape(len(alphabet.items), int(corpus.lengths.min()), int(corpus.lengths.max()))
    fewest = fewest_rules(alphabet, shape)
    most = max(DEFAULT_RULES, fewest) if max_rules is None else max_rules
    if most < fewest:
        raise EgiError(f"these symbols and lengths need room for {fewest:,} rules, not {most:,}")

    if max_rules is None and most > DEFAULT_RULES:
        log.info(
            "these symbols and lengths alone take %s rules; --max-rules allows more", f"{most:,}"
        )
    rng = np.random.default_rng(seed)
    parts = _hold_out(corpus, rng)
    with one_blas_thread():
        chains = _chains(alphabet, shape, *parts, most, rng, progress)
    splits = list(
        _splits(grammar, *parts, chains, most - len(chains[-1].grammar) - 1, rng, progress)
    )
    chain, given, share = _choose(chains, splits, most)
    mixed = [(chain.grammar, 1 - share)]
    if given is not None:
        estimate = Estimate(given.grammar)
        estimate.step(corpus, len(given.grammar))  # now with the validation messages too
        mixed.append((estimate.grammar, share))
    settings = f"refine --max-rules {most} --seed {seed}"
    refined = _mix(mixed, symbols, " | ".join(filter(None, [grammar.settings, settings])))
    note = "%s rules; the given grammar's labels carry %.0f%% of the probability, new ones the rest"
    log.info(note, f"{len(refined):,}", 100 * share)
    return refined


def _hold_out(corpus: Corpus, rng: Generator) -> tuple[Corpus, Corpus]:
    """Training and validation messages, shuffled. A lone message has to serve as both."""
    rows = rng.permutation(len(corpus))
    cut = min(math.ceil(_VALIDATION_SHARE * len(corpus)), _MOST_VALIDATION)
    rest = rows[min(cut, len(corpus) - 1) :][:_MOST_MESSAGES]
    training = rest[np.cumsum(corpus.lengths[rest]) <= _MOST_SYMBOLS]
    return corpus.take(training), corpus.take(rows[:cut])


def _chains(
    alphabet: Alphabet,
    shape: Shape,
    training: Corpus,
    validation: Corpus,
    most: int,
    rng: Generator,
    progress: Progress,
) -> list[_Candidate]:
    """Left-branching grammars from the largest size allowed down to the smallest possible."""

    def padded(part: Corpus) -> Padded:
        rows = np.full((len(part), shape.longest + AHEAD), shape.end, dtype=np.uint8)
        filled = np.arange(rows.shape[1]) < part.lengths[:, None]
        rows[filled] = alphabet.numbers[part.tokens_in(alphabet.symbols)]
        return rows

    network = train_network(shape, padded(training), padded(validation), rng, progress)
    fewest, sizes = fewest_rules(alphabet, shape), [most]
    while sizes[-1] > fewest:
        sizes.append(max(sizes[-1] // _SIZE_STEP, fewest))
    longer = len(training) - np.cumsum(np.bincount(training.lengths, minlength=shape.longest + 1))
    builders = [ChainBuilder(alphabet, shape, longer / len(training), n, rng) for n in sizes]
    for length, prefixes in enumerate(draw_prefixes(network, rng)):
        progress("Building labels for prefixes", length, shape.longest)
        for builder in builders:
            builder.add(prefixes)
    return [_polish(builder.finish(), training, validation) for builder in builders]


def _polish(chain: CountedGrammar, training: Corpus, validation: Corpus) -> _Candidate:
    """Move a left-branching grammar's weights towards the messages' own counts, if that helps."""
    counts, _ = ChartParser(chain.estimated()).expected_counts(training)
    moved = chain.with_counts(chain.counts + _POLISH * counts / len(training))
    return min((_validate(g, validation) for g in (chain, moved)), key=lambda c: c.bits.mean())


def _splits(
    grammar: Grammar,
    training: Corpus,
    validation: Corpus,
    chains: list[_Candidate],
    most: int,
    rng: Generator,
    progress: Progress,
) -> Iterator[_Candidate]:
    """The given grammar re-estimated, and then split for as long as that looks like paying off."""
    counts, _ = ChartParser(grammar).expected_counts(training)
    estimate = Estimate(CountedGrammar.of(grammar, counts))
    rival, previous, work = min(chain.bits.mean() for chain in chains), math.inf, _WORK
    for splits in range(_MOST_SPLITS + 1):
        progress("Splitting labels", splits, _MOST_SPLITS + 1)
        best, cost = None, math.inf
        for check, counted in enumerate(estimate.train(training, most, work)):
            candidate = _validate(counted, validation)
            _, bits = _mixture(candidate.bits, chains[-1].bits)
            stalled = bits > cost - _LEAST_GAIN
            if bits < cost:
                best, cost = candidate, bits
            if stalled and check >= (_CHECKS_TO_DIFFER if splits else 0):
                break
        if best is None:
            return
        yield best
        gain, previous, work = previous - cost, cost, work - estimate.work
        hopeless = cost - _OPTIMISM * gain > rival
        if hopeless or gain < _BITS_PER_DOUBLING or work < 2 * estimate.work:
            return
        estimate = Estimate.of_halves(best.grammar, rng)


def _validate(counted: CountedGrammar, validation: Corpus) -> _Candidate:
    return _Candidate(counted, ChartParser(counted.estimated()).inside_bits(validation))


def _choose(
    chains: list[_Candidate], splits: list[_Candidate], most: int
) -> tuple[_Candidate, _Candidate | None, float]:
    """The pair that fits and predicts best for its size, and the second's share of the mixture."""
    options = []
    for chain, given in product(chains, [None, *splits]):
        rules = len(chain.grammar) + (len(given.grammar) + 1 if given else 0)
        share, cost = _mixture(given.bits, chain.bits) if given else (0.0, chain.bits.mean())
        if rules <= most:
            options.append((cost + _BITS_PER_DOUBLING * math.log2(rules), (chain, given, share)))
    return min(options, key=lambda option: option[0])[1]


def _mixture(first: Floats, second: Floats) -> tuple[float, float]:
    """The best share for the first of two models, by EM, and the mean bits that it gives."""
    share = 0.5
    for _ in range(50):
        own = math.log2(share) - first
        both = np.logaddexp2(own, math.log2(1 - share) - second)
        share = float(np.exp2(own - both).sum() + 0.5) / (len(first) + 1)
    return share, float(-both.mean())


def _mix(parts: list[tuple[CountedGrammar, float]], symbols: list[str], settings: str) -> Grammar:
    """One PCFG from counted grammars and their shares. They have only the start in common."""
    numbers = {symbol: ~number for number, symbol in enumerate(symbols)}
    columns: list[tuple[ArrayLike, ...]] = []
    labels = 1
    for counted, share in parts:
        items = labels + np.arange(counted.labels)
        counts = counted.counts * share / counted.label_counts[START]
        if (counted.rhs == START).any():  # a recursive start needs a new one above it
            columns.append(([START], items[:1], [1], [share]))
        else:
            items[START] = START
        labels += len(items)
        items = np.append(items, [numbers[symbol] for symbol in reversed(counted.symbols)])
        columns.append((items[counted.lhs], items[counted.rhs], counted.arities, counts))
    lhs, rhs, arities, counts = map(np.concatenate, zip(*columns, strict=True))
    rules = lhs.astype(np.int32), rhs.astype(np.int32), offsets_of(arities), counts
    return CountedGrammar(tuple(symbols), *rules).named(settings)[0]
