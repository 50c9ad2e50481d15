"""The sender and the receiver: one-layer LSTMs joined by straight-through Gumbel-softmax.

A message is a one-hot tensor (length, batch, V + 1). Symbol V is the boundary: it starts a
message, ends it and pads it. Weights are kept in float32; `dtype` is that of the LSTMs' arithmetic.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from egi_cli.game.linear import Recurrence, linear
from egi_cli.game.settings import GameSettings


def _zeros(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


class SymbolLSTM(nn.Module):
    """The weights of an embedding table and of the LSTM that reads it."""

    def __init__(self, settings: GameSettings) -> None:
        super().__init__()
        gates = 4 * settings.hidden  # input, forget, cell, output
        self.embedding = _zeros(settings.vocabulary + 1, settings.embedding)
        self.input_weight = _zeros(gates, settings.embedding)
        self.hidden_weight = _zeros(gates, settings.hidden)
        self.bias = _zeros(gates)

    def initialise(self, generator: torch.Generator) -> None:
        """Draw the starting weights."""
        nn.init.normal_(self.embedding, std=0.1, generator=generator)
        nn.init.xavier_uniform_(self.input_weight, generator=generator)
        nn.init.orthogonal_(self.hidden_weight, generator=generator)
        nn.init.ones_(self.bias.detach().chunk(4)[1])

    def folded(self, dtype: torch.dtype) -> Recurrence:
        """Return the one product that maps [one-hot symbol; h] to the gates.

        There are far fewer symbols than embedding units, so it pays to multiply the table by the
        input weights once per batch, and not each embedded symbol at each step.
        """
        per_symbol = linear(self.input_weight, self.embedding.to(dtype)) + self.bias[:, None]
        return Recurrence(torch.cat([per_symbol.to(dtype), self.hidden_weight.to(dtype)], dim=1))


def _update(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """Return an LSTM's next (h, c)."""
    admit, forget, candidate, output = gates.chunk(4, dim=1)
    c = torch.addcmul(forget.sigmoid() * c, admit.sigmoid(), candidate.tanh())
    return output.sigmoid() * c.tanh(), c


def _read(folded: Recurrence, symbol: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """Return the state after one more symbol."""
    return _update(folded(torch.cat([symbol.to(h.dtype), h], dim=1)), c)


class Sender(nn.Module):
    """Describes an image."""

    def __init__(self, settings: GameSettings) -> None:
        super().__init__()
        self.length = settings.length
        self.temperature = settings.temperature
        self.lstm = SymbolLSTM(settings)
        self.image_weight = _zeros(settings.hidden, settings.features)
        self.image_bias = _zeros(settings.hidden)
        self.output_weight = _zeros(settings.vocabulary + 1, settings.hidden)
        self.output_bias = _zeros(settings.vocabulary + 1)

    def forward(self, features: Tensor, dtype: torch.dtype, noise: Tensor | None = None) -> Tensor:
        """Return a message per image: sampled, given Gumbel noise of its shape, or else greedy."""
        folded = self.lstm.folded(dtype)
        h = linear(features, self.image_weight.to(dtype)) + self.image_bias.to(dtype)
        c = torch.zeros_like(h)
        one_hot = torch.eye(len(self.output_bias), device=h.device)
        boundary = one_hot[-1]
        symbol = boundary.expand(len(h), -1)
        ended = torch.zeros(len(h), 1, dtype=torch.bool, device=h.device)
        message = []
        for position in range(self.length):
            h, c = _read(folded, symbol, h, c)
            logits = functional.linear(h.float(), self.output_weight, self.output_bias)
            if noise is None:
                symbol = one_hot[logits.argmax(dim=1)]
            else:
                soft = ((logits + noise[position]) / self.temperature).softmax(dim=1)
                symbol = one_hot[soft.argmax(dim=1)] + (soft - soft.detach())  # straight-through
            symbol = torch.where(ended, boundary, symbol)
            ended = symbol[:, -1:] == 1
            message.append(symbol)
        return torch.stack(message)


class Receiver(nn.Module):
    """Reads a message and says what features it expects the image to have."""

    def __init__(self, settings: GameSettings) -> None:
        super().__init__()
        self.lstm = SymbolLSTM(settings)
        self.query_weight = _zeros(settings.features, settings.hidden)
        self.query_bias = _zeros(settings.features)

    def forward(self, messages: Tensor, dtype: torch.dtype) -> Tensor:
        """Return queries (batch, features). An image's score is its dot product with one."""
        lstm = self.lstm
        folded = lstm.folded(dtype)
        # Every message opens with the boundary, read from a zero state: do that step once.
        opening = functional.linear(lstm.embedding[-1:], lstm.input_weight, lstm.bias)
        h, c = (state.to(dtype) for state in _update(opening, opening.new_zeros(())))
        # So the next gates depend on the first symbol alone: find them once per symbol.
        symbols = torch.eye(messages.shape[2], dtype=dtype, device=h.device)
        gates = folded(torch.cat([symbols, h.expand(len(symbols), -1)], dim=1))
        h, c = _update(messages[0].to(dtype) @ gates, c)
        for symbol in messages[1:]:
            h, c = _read(folded, symbol, h, c)
        return linear(h, self.query_weight.to(dtype)).float() + self.query_bias


class Agents(nn.Module):
    """The two players, with all weights zero until they are drawn or loaded."""

    def __init__(self, settings: GameSettings) -> None:
        super().__init__()
        self.sender = Sender(settings)
        self.receiver = Receiver(settings)

    def initialise(self, generator: torch.Generator) -> None:
        """Draw the starting weights. The sender's output layer and most biases stay zero."""
        self.sender.lstm.initialise(generator)
        self.receiver.lstm.initialise(generator)
        nn.init.normal_(self.sender.image_weight, std=0.1, generator=generator)
        nn.init.normal_(self.receiver.query_weight, std=0.1, generator=generator)
