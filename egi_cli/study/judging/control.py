"""A language beside another, such as the same sender's before training."""

from collections.abc import Callable
from typing import Any, NamedTuple

from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.study.judging.claim import Claim
from egi_cli.study.judging.meaning import MeaningVerdict
from egi_cli.study.judging.syntax import SyntaxVerdict
from egi_cli.study.judging.usage import Usage

_MORE_STRUCTURE, _MORE_COMPOSITIONAL = 0.02, 0.1  # differences that are worded as such


class Verdicts(NamedTuple):
    """The two answers about one language, and its `structure` as `score` gives it."""

    usage: Usage
    syntax: SyntaxVerdict
    meaning: MeaningVerdict
    structure: float | None

    @property
    def compositionality(self) -> float | None:
        return self.meaning.evidence.score if self.meaning.evidence else None


def control_claim(own: Verdicts, control: Verdicts | None) -> Claim:
    if control is None:
        learnt = own.syntax.hierarchy or own.meaning.kind == "compositional"
        found = own.syntax.kind in ("templates", "finite-state") or own.meaning.kind == "partial"
        caveat = (
            "An untrained network’s messages can show as much, so this alone is no sign of"
            " learning. Set them beside these with --control."
        )
        return Claim(caveats=[caveat] if found and not learnt else [])

    pairs = {
        "compositionality": (own.compositionality, control.compositionality, _MORE_COMPOSITIONAL),
        "structure": (own.structure, control.structure, _MORE_STRUCTURE),
    }
    clauses, gains = [], own.syntax.hierarchy and not control.syntax.hierarchy
    for name, (ours, theirs, margin) in pairs.items():
        if ours is not None and theirs is not None:
            amount = "more" if ours > theirs else "less"
            amount = amount if abs(ours - theirs) >= margin else "about as much"
            clauses.append(f"{amount} {name} ({ours:.2f} against {theirs:.2f})")
            gains = gains or amount == "more"
    if own.syntax.hierarchy and control.syntax.kind:
        clauses.append(
            f"hierarchy, which the control {'has too' if control.syntax.hierarchy else 'lacks'}"
        )
    sentence = f"Beside the control it has {' and '.join(clauses)}"
    sentence += "." if gains else ", so nothing here sets it above the control."
    if not clauses:
        sentence = "It cannot be measured against the control: one of them has collapsed."

    figures = [_figures(each) for each in (own, control)]
    rows = [
        [
            key.replace("_", " "),
            *(MISSING if each[key] is None else show(each[key]) for each in figures),
        ]
        for key, show in _SHOWN.items()
    ]
    note = (
        "Structure is the share of bits that a grammar saves over independent symbols."
        " These are two single languages; --group tests a difference over several runs."
    )
    return Claim(
        "Beside the control",
        sentence,
        figures={"control": figures[1]},
        tables=[Table("Beside the control", ["", "language", "control"], rows, note=note)],
    )


def _figures(verdicts: Verdicts) -> dict[str, Any]:
    usage, syntax, meaning, structure = verdicts
    return {
        "messages": usage.messages,
        "distinct_messages": usage.distinct,
        "meaning": meaning.kind,
        "compositionality": verdicts.compositionality,
        "syntax": syntax.kind,
        "hierarchy": syntax.hierarchy,
        "structure": structure,
        "saving_over_finite_state": syntax.saving,
    }


_SHOWN: dict[str, Callable[[Any], str]] = {
    "messages": number,
    "distinct_messages": number,
    "meaning": str,
    "compositionality": "{:.2f}".format,
    "syntax": str,
    "structure": "{:.2f}".format,
    "saving_over_finite_state": percent,
}
