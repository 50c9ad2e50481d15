"""GloVe's update rule (Pennington et al. 2014), as in the 2020 revision of the authors' program."""

import math

from egi_cli.core.arrays import Floats, Indices
from egi_cli.core.kernels import kernel

_RATE = 0.05
_FULL_WEIGHT_COUNT = 10.0
_CLIP = 100.0


@kernel
def glove_pass(
    words: Indices, contexts: Indices, counts: Floats, weights: Floats, squares: Floats
) -> None:
    """Make one AdaGrad update per co-occurrence count.

    `words` and `contexts` are rows of `weights`, whose last column is the bias. `squares` sums the
    squared steps. As in that program, a vector's step includes the rate, and a bias has no rate.
    """
    bias = weights.shape[1] - 1
    for cell in range(len(counts)):
        a, b, count = words[cell], contexts[cell], counts[cell]
        error = weights[a, bias] + weights[b, bias] - math.log(count)
        for d in range(bias):
            error += weights[a, d] * weights[b, d]
        error *= min(1.0, (count / _FULL_WEIGHT_COUNT) ** 0.75)
        for d in range(bias + 1):
            step_a = step_b = error
            if d < bias:
                step_a = _RATE * min(_CLIP, max(-_CLIP, error * weights[b, d]))
                step_b = _RATE * min(_CLIP, max(-_CLIP, error * weights[a, d]))
            weights[a, d] -= step_a / math.sqrt(squares[a, d])
            weights[b, d] -= step_b / math.sqrt(squares[b, d])
            squares[a, d] += step_a * step_a
            squares[b, d] += step_b * step_b
