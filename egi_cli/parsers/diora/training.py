"""Training DIORA: embeddings first, then a few epochs of Adam."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from egi_cli.core.arrays import Ids
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.devices import choose_device, single_threaded_torch
from egi_cli.core.errors import EgiError
from egi_cli.core.limits import MAX_DIORA_LENGTH
from egi_cli.core.memory import keep_freed_memory
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.vectors import Vectors
from egi_cli.parsers.diora.batches import by_length, shards
from egi_cli.parsers.diora.embeddings import learn_vectors
from egi_cli.parsers.diora.model import Diora
from egi_cli.parsers.diora.settings import DioraSettings

log = logging.getLogger(__name__)

_NEGATIVES = 3
_MAX_GRADIENT_NORM = 5.0
_SHORTEST = 3  # shorter messages have only one tree


def train_diora(
    corpus: CorpusLike,
    *,
    embed_from: CorpusLike | Vectors | None = None,
    settings: DioraSettings = DioraSettings(),  # noqa: B008 (it is immutable)
    seed: int = 0,
    device: str = "auto",
    eos: Symbol | None = None,
    drop: Symbols = (),
    progress: Progress = silent,
) -> Diora:
    """Train a model, with the arguments of `parse_diora`."""
    corpus = as_corpus(corpus, eos, drop)
    corpus.refuse_longer_than(MAX_DIORA_LENGTH, "DIORA")
    place = choose_device(device)
    keep_freed_memory()
    for_vectors, for_weights, for_batches = np.random.default_rng(seed).spawn(3)
    vectors = corpus if embed_from is None else embed_from
    if not isinstance(vectors, Vectors):
        vectors = learn_vectors(as_corpus(vectors, eos, drop), settings, for_vectors, progress)
    if set(vectors.symbols).isdisjoint(corpus.symbols):
        raise EgiError("no symbol of the messages has an embedding; are both of one language?")

    model = Diora(vectors, settings.hidden)
    for parameter in model.parameters():  # as in the original, with no scaling by fan-in
        parameter.detach().copy_(torch.from_numpy(for_weights.standard_normal(parameter.shape)))
    with single_threaded_torch():
        losses = list(fit(model.to(place), corpus, settings, for_batches, progress))
    if losses:
        last_epoch = np.mean(losses[-(len(losses) // settings.epochs) :])
        log.info(
            "%d updates; loss %.3f at first, %.3f in the last epoch",
            len(losses),
            losses[0],
            last_epoch,
        )
    return model


def fit(
    model: Diora,
    corpus: Corpus,
    settings: DioraSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[float]:
    """Update the model batch by batch, and yield each batch's loss."""
    groups = [tokens for _, tokens in by_length(corpus, model.symbols, _SHORTEST)]
    candidates = np.empty(len(corpus.symbols), dtype=np.int32)
    candidates[corpus.tokens] = corpus.tokens_in(model.symbols)
    chances = np.bincount(corpus.tokens) ** 0.75
    chances /= chances.sum()
    optimizer = _Adam(list(model.parameters()), settings.learning_rate)
    for epoch in range(settings.epochs):
        batches = shuffled_batches(groups, settings.batch_size, rng)
        for done, tokens in enumerate(batches, epoch * len(batches)):
            progress("Training DIORA", done, settings.epochs * len(batches))
            negatives = rng.choice(candidates, min(_NEGATIVES, len(chances)), False, chances)
            loss = backpropagate(model, tokens, negatives)
            norm = torch.nn.utils.clip_grad_norm_(model.parameters(), _MAX_GRADIENT_NORM)
            if not norm.isfinite():
                raise EgiError(
                    "training diverged; lower the learning rate or scale the vectors down"
                )
            optimizer.step()
            yield loss


def shuffled_batches(groups: list[Ids], size: int, rng: np.random.Generator) -> list[Ids]:
    """One epoch. Each length's remainder sits it out, unless that length has no full batch."""
    batches = []
    for tokens in groups:
        count = max(1, len(tokens) // size)
        batches += np.split(rng.permutation(tokens)[: count * size], count)
    return [batches[i] for i in rng.permutation(len(batches))]


def backpropagate(model: Diora, tokens: Ids, negatives: Ids) -> float:
    """Return the batch's mean loss per symbol, and leave its gradient in the parameters."""
    groups = [tokens[rows] for rows in shards(tokens, model.root.device)]
    results = map_in_threads(partial(_loss_and_gradient, model, negatives), groups)
    loss, *gradients = (
        torch.stack(parts).sum(dim=0) / tokens.size for parts in zip(*results, strict=True)
    )
    for parameter, gradient in zip(model.parameters(), gradients, strict=True):
        parameter.grad = gradient
    return float(loss)


def _loss_and_gradient(model: Diora, negatives: Ids, tokens: Ids) -> tuple[Tensor, ...]:
    loss = model.loss(tokens, negatives)
    return loss.detach(), *torch.autograd.grad(loss, list(model.parameters()))


class _Adam:
    """State for torch's functional Adam. Its `Adam` class takes a second to import a compiler."""

    def __init__(self, parameters: list[torch.nn.Parameter], rate: float) -> None:
        self.parameters, self.rate = parameters, rate
        self.means = [torch.zeros_like(parameter) for parameter in parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in parameters]
        self.steps = [parameter.new_zeros(()) for parameter in parameters]

    def step(self) -> None:
        adam(
            [parameter.detach() for parameter in self.parameters],
            [parameter.grad for parameter in self.parameters if parameter.grad is not None],
            self.means,
            self.squares,
            max_exp_avg_sqs=[],
            state_steps=self.steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
