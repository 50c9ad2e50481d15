"""Whether the verdict's grammar predicts messages as well as models without a grammar."""

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.corpus import Corpus
from egi_cli.formats.tables import Table, number, percent
from egi_cli.measures.fit import back_off, miss_rate
from egi_cli.study.figures import Bar
from egi_cli.study.judging.claim import Chart, Claim
from egi_cli.study.judging.predictors import simple_models
from egi_cli.study.judging.syntax import SyntaxVerdict
from egi_cli.study.wording import count

_CLEARLY = 0.99  # times the grammar's bits


def prediction_claim(syntax: SyntaxVerdict, held_out: Corpus) -> Claim:
    grammar, induction = syntax.free.grammar, syntax.messages
    inside = ChartParser(grammar).inside_bits(held_out)
    weight = miss_rate(grammar, induction, syntax.free.counted.counts)
    bits, coverage = (
        back_off(inside, weight, induction, held_out),
        float(np.isfinite(inside).mean()),
    )
    models = simple_models(induction, held_out)
    bars = [
        Bar("uniform", models.uniform),
        Bar("per-position", models.per_position),
        Bar(models.ngram_model, models.ngram),
        Bar("the grammar", bits, own=True),
    ]
    caveats = []
    if syntax.kind and models.ngram < _CLEARLY * bits:
        caveats.append(
            f"An n-gram model ({models.ngram_model}) predicts held-out messages better than the"
            f" grammar, with {models.ngram:.2f} bits against {bits:.2f}. So the language has"
            " regularities that the grammar leaves out."
        )
    table = Table(
        f"Predicting {count(len(held_out), 'held-out message')}",
        ["model", "bits"],
        [[bar.label, number(bar.bits, 2)] for bar in bars],
        note=f"The grammar parses {percent(coverage)} of them.",
    )
    caption = "The grammar backs off to a unigram model, so it pays for what it cannot parse."
    figures = {"messages": len(held_out), "grammar": bits, "coverage": coverage}
    return Claim(
        "How well the grammar predicts",
        caveats=caveats,
        figures={"prediction": figures | models._asdict()},
        tables=[table],
        charts=[Chart("held-out", bars, "bits a held-out message", caption)],
    )
