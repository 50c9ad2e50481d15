"""What the labels and rules of a grammar tell about the meanings."""

from egi_cli.formats.tables import Table, number, percent
from egi_cli.measures.interpretation import Interpretation
from egi_cli.study.judging.claim import Claim

_FINDINGS_SHOWN = 2  # for each attribute


def interpretation_claim(result: Interpretation, over_words: bool) -> Claim:
    strongest = result.strongest(_FINDINGS_SHOWN)
    scores = {"topsim": result.topsim, "posdis": result.posdis, "bosdis": result.bosdis}
    kept = ("attribute", "kind", "part", "bits", "share", "p")
    findings = [{key: getattr(finding, key) for key in kept} for finding in strongest]
    rows = [
        [
            finding.attribute,
            finding.part,
            number(finding.bits, 2),
            percent(finding.share),
            "; ".join(f"{e.string} → {e.value}" for e in finding.examples[:2]),
        ]
        for finding in strongest
    ]
    explanation = (
        "Bits are mutual information beyond chance, and share is of the attribute’s entropy."
        if rows
        else "No part of the grammar says more about an attribute than it would by chance."
    )
    unit = "words" if over_words else "symbols"
    note = (
        f"{explanation} Over {unit}, topographic similarity is {number(result.topsim, 3)},"
        f" positional disentanglement {number(result.posdis, 3)} and bag-of-symbols"
        f" disentanglement {number(result.bosdis, 3)}."
    )
    title = f"What the parts of the grammar{' over words' * over_words} mean"
    header = ["attribute", "part", "bits", "share", "examples"] if rows else []
    return Claim(
        title,
        figures={"meanings": {**scores, "over": unit, "findings": findings}},
        columns=scores,
        tables=[Table(title, header, rows, "llrrl", note)],
    )
