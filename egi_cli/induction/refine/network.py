"""A small feed-forward network that predicts the next few symbols of a message from its prefix.

It is only a means of smoothing: it tells which prefixes have alike futures, even prefixes that
the corpus lacks. Symbols are numbers below `end`, and `end` follows the last one of a message.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from egi_cli.core.arrays import Indices, Singles, column_numbers, offsets_of, row_numbers
from egi_cli.core.progress import Progress

Padded = NDArray[np.uint8]
"""Messages or prefixes as the rows of a matrix, filled up with `end`."""

AHEAD = 4  # symbols predicted
_LOSS_WEIGHTS = np.array([[1], [0.3], [0.2], [0.2]], dtype=np.float32)
_WINDOW = 9  # last symbols seen in order; the others are only counted
_POSITIONS = 64
_HIDDEN = (256, 128)

_BATCH = 512
_RATE, _DECAY, _AVERAGING = 5e-3, 0.15, 0.01
_MOST_STEPS = 4000
_PATIENCE = 5  # checks without progress
_LEAST_GAIN = 2e-4  # nats a symbol
_CHECKED_PREFIXES = 6000


class Shape(NamedTuple):
    """What messages can look like."""

    end: int
    shortest: int
    longest: int


class Network(NamedTuple):
    shape: Shape
    weights: list[Singles]

    def predict(self, messages: Padded, lengths: Indices) -> Singles:
        """The futures of prefixes with these lengths, shaped `(prefixes, AHEAD, end + 1)`."""
        parts = (slice(i, i + 4 * _BATCH) for i in range(0, len(lengths), 4 * _BATCH))
        return np.concatenate([self._forward(messages[p], lengths[p])[1] for p in parts])

    def gradients(self, messages: Padded, lengths: Indices) -> Iterator[Singles]:
        """The gradient of the cross-entropy by each layer's weights, from the last to the first."""
        inputs, error = self._forward(messages, lengths)
        rows, steps = np.arange(len(lengths))[:, None], np.arange(AHEAD)
        error[rows, steps, messages[rows, lengths[:, None] + steps]] -= 1
        error *= _LOSS_WEIGHTS / len(lengths)
        error = error.reshape(len(lengths), -1)
        for layer in reversed(range(len(self.weights))):
            gradient = inputs[layer].T @ error
            if layer:
                error = (error @ self.weights[layer].T) * (inputs[layer] > 0)
            yield gradient

    def _forward(self, messages: Padded, lengths: Indices) -> tuple[list[Singles], Singles]:
        """The input of each layer, and the predictions."""
        inputs = [_features(self.shape, messages, lengths)]
        for weights in self.weights[:-1]:
            inputs.append(np.maximum(inputs[-1] @ weights, 0))
        logits = (inputs[-1] @ self.weights[-1]).reshape(len(lengths), AHEAD, -1)
        positions = lengths[:, None] + np.arange(AHEAD)
        # Bounded, so that nothing is ever impossible unless the lengths rule it out.
        odds = np.exp(np.maximum(logits - logits.max(axis=2, keepdims=True), -25))
        odds[positions < self.shape.shortest, -1] = 0
        odds[positions >= self.shape.longest, :-1] = 0
        return inputs, odds / odds.sum(axis=2, keepdims=True)


def train_network(
    shape: Shape, training: Padded, validation: Padded, rng: Generator, progress: Progress
) -> Network:
    """Train until the validation messages stop getting cheaper. Rows have `AHEAD` ends or more."""
    rows, lengths = _prefixes(shape, validation)
    checked = rng.permutation(len(rows))[:_CHECKED_PREFIXES]
    messages, lengths = validation[rows[checked]], lengths[checked]
    truth = np.arange(len(lengths)), 0, messages[np.arange(len(lengths)), lengths]

    interval = int(np.clip(np.count_nonzero(training != shape.end) // _BATCH, 10, 100))
    networks = islice(_optimise(shape, training, rng), 0, _MOST_STEPS, interval)
    lowest, stale = np.inf, 0
    for check, network in enumerate(networks):
        progress("Learning which prefixes are alike", check * interval, _MOST_STEPS)
        loss = -np.log(network.predict(messages, lengths)[truth]).mean()
        stale = 0 if loss < lowest - _LEAST_GAIN else stale + 1
        if loss < lowest:
            lowest, best = loss, Network(shape, [weights.copy() for weights in network.weights])
        if stale == _PATIENCE:
            break
    return best


def _optimise(shape: Shape, messages: Padded, rng: Generator) -> Iterator[Network]:
    """Take steps of AdamW for ever, and after each give the running average of the weights."""
    inputs = _features(shape, messages[:1], np.zeros(1, dtype=np.int64)).shape[1]
    sizes = pairwise([inputs, *_HIDDEN, AHEAD * (shape.end + 1)])
    weights = [rng.standard_normal(size, dtype=np.float32) * size[0] ** -0.5 for size in sizes]
    network = Network(shape, weights)
    average, means, squares = ([np.zeros_like(w) for w in weights] for _ in range(3))
    for step, batch in enumerate(_batches(shape, messages, rng), 1):
        rate = _RATE * min(1, step / 50)
        layers = zip(weights[::-1], average[::-1], means[::-1], squares[::-1], strict=True)
        for gradient, (w, averaged, mean, square) in zip(
            network.gradients(*batch), layers, strict=True
        ):
            gradient += 1e-12  # keeps what decays clear of denormal numbers, which are slow
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            w -= rate * (mean / (np.sqrt(square) + 1e-7) + _DECAY * w)
            averaged += max(_AVERAGING, 5 / (step + 4)) * (w - averaged)
        yield Network(shape, average)


def _batches(shape: Shape, messages: Padded, rng: Generator) -> Iterator[tuple[Padded, Indices]]:
    rows, lengths = _prefixes(shape, messages)
    while True:
        for batch in np.array_split(rng.permutation(len(rows)), -(-len(rows) // _BATCH)):
            yield messages[rows[batch]], lengths[batch]


def _prefixes(shape: Shape, messages: Padded) -> tuple[Indices, Indices]:
    """The row and the length of each prefix whose next symbol is not a foregone conclusion."""
    offsets = offsets_of(np.minimum((messages != shape.end).sum(axis=1) + 1, shape.longest))
    return row_numbers(offsets), column_numbers(offsets)


def _features(shape: Shape, messages: Padded, lengths: Indices) -> Singles:
    """Each prefix's last symbols, its first symbol, its count of each symbol, and its length."""
    count, symbols = len(lengths), shape.end
    window, positions = min(_WINDOW, shape.longest), min(_POSITIONS, shape.longest + 1)
    features = np.zeros((count, (window + 2) * symbols + positions), dtype=np.float32)
    rows, columns = np.nonzero(np.arange(messages.shape[1]) < lengths[:, None])
    seen, distance = messages[rows, columns], lengths[rows] - columns
    counts = np.bincount(rows * symbols + seen, minlength=count * symbols).reshape(count, symbols)
    features[:, :symbols] = np.sqrt(counts, dtype=np.float32)
    near, first = distance <= window, columns == 0
    features[rows[near], distance[near] * symbols + seen[near]] = 1
    features[rows[first], seen[first].astype(np.int64) + (window + 1) * symbols] = 1
    features[np.arange(count), lengths * positions // (shape.longest + 1) - positions] = 1
    return features
