import logging
from collections import Counter

import numpy as np
import pytest

from egi_cli.chart import ChartParser
from egi_cli.core.errors import EgiError
from egi_cli.languages.sampling import sample
from tests.chart.grammars import all_messages, grammar_of, random_grammar


@pytest.mark.parametrize("seed", range(10))
def test_frequencies_follow_the_inside_probabilities(seed):
    grammar, short = random_grammar(seed), all_messages("ab", 4)
    probabilities = 2 ** -ChartParser(grammar).inside_bits(short)
    expected = 20_000 * probabilities / probabilities.sum()
    drawn = Counter(sample(grammar, 20_000, max_length=4, seed=seed))
    found = np.array([drawn[message] for message in short])
    assert found.sum() == 20_000
    assert not found[expected == 0].any()
    assert (abs(found - expected) <= 4.5 * np.sqrt(expected) + 2).all()


def test_derivations_that_never_end_are_dropped_and_reported(caplog):
    grammar = grammar_of("TOP -> TOP TOP [0.7] | Loop [0.01] | 'a' [0.29]\nLoop -> Loop [1.0]")
    with caplog.at_level(logging.INFO):
        assert len(sample(grammar, 50)) == 50
    assert "did not end within 20,000 symbols" in caplog.text


@pytest.mark.parametrize("rule", ["TOP 'a' [1.0]", "'a' TOP [1.0]", "TOP [1.0] | 'a' [0.0]"])
def test_a_grammar_that_never_ends_is_refused(rule):
    with pytest.raises(EgiError, match="never"):
        sample(grammar_of(f"TOP -> {rule}"))


def test_more_messages_extend_fewer():
    grammar = grammar_of("TOP -> 'a' TOP [0.9] | 'b' [0.1]")
    many = sample(grammar, 150_000, seed=3)  # more than one batch
    assert many.take(np.arange(100)) == sample(grammar, 100, seed=3)
    assert many.lengths.mean() == pytest.approx(10, abs=0.1)
    assert sample(grammar, 100, seed=4) != sample(grammar, 100, seed=3)
