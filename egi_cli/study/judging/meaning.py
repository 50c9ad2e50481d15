"""The verdict on whether the parts of messages mean something."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from egi_cli.core.corpus import Corpus
from egi_cli.core.lexicon import MAX_ATTRIBUTES
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress, silent
from egi_cli.formats.tables import MISSING, Table, number, percent
from egi_cli.measures.generalisation import Accuracy, Generalisation, generalisation
from egi_cli.study.judging.claim import Claim

_WELL = 0.75  # the lift of an attribute that is read well
_CLEARLY = 0.2  # and of one that is read well above chance
_NEARLY_ALL = 0.8
_NAMED = 6


class MeaningVerdict(NamedTuple):
    kind: str | None
    """`compositional`, `partial`, `holistic` or `none`; None if there is too little to tell."""
    sentence: str
    attributes: tuple[str, ...] = ()
    """Those that are read in unseen combinations; for `holistic`, in seen ones."""
    evidence: Generalisation | None = None

    def figures(self) -> dict[str, Any]:
        """The verdict and its evidence, as plain values for JSON."""
        found = self.evidence or Generalisation({}, {}, 0, False)
        tests = {
            name: {"unseen": unseen and unseen._asdict(), "seen": seen and seen._asdict()}
            for (name, unseen), seen in zip(found.unseen.items(), found.seen.values(), strict=True)
        }
        return {
            "meaning": self.kind,
            "sentence": self.sentence,
            "attributes": list(self.attributes),
            "compositionality": found.score,
            "distinct_meanings": found.meanings,
            "leave_one_out": found.leave_one_out,
            "accuracy": tests,
        }

    def table(self) -> Table | None:
        if not self.evidence or not self.evidence.unseen:
            return None
        unseen, seen = self.evidence.unseen, self.evidence.seen
        return Table(
            "How often each attribute is read correctly",
            ["attribute", "unseen", "chance", "p", "seen", "chance", "p"],
            [[name, *_cells(unseen[name]), *_cells(seen[name])] for name in unseen],
            note="Unseen: by a lexicon learnt without that meaning. Seen: by the nearest other"
            " message. p is against shuffled meanings.",
        )


def judge_meaning(
    corpus: Corpus, meanings: Meanings | None, *, seed: int = 0, progress: Progress = silent
) -> MeaningVerdict:
    """Test a language on unseen meanings, and say what that shows."""
    if meanings is None:
        return MeaningVerdict(None, "No meanings were given.")
    if (
        len(meanings.attributes) > MAX_ATTRIBUTES
        or corpus.lengths.max(initial=0) > MAX_CHART_LENGTH
    ):
        limits = f"{MAX_ATTRIBUTES} attributes, and {MAX_CHART_LENGTH} symbols in a message"
        return MeaningVerdict(None, f"Meanings were not tested: a lexicon takes up to {limits}.")
    return verdict_on(generalisation(corpus, meanings, seed=seed, progress=progress))


def verdict_on(found: Generalisation) -> MeaningVerdict:
    """The verdict for results of `generalisation`."""
    read, known = _beating(found.unseen), _beating(found.seen)
    well = {name: test for name, test in read.items() if test.lift >= _WELL}
    clear = {name: test for name, test in read.items() if test.lift >= _CLEARLY}
    total = len(found.unseen)
    if well and len(well) >= _NEARLY_ALL * total:
        which = f"{len(well)} of {total}" if len(well) < total else f"all {total}"
        sentence = (
            f"Compositional: {which.replace('all 2', 'both')} attributes are read correctly"
            f" {_rate(well.values(), 'unseen combinations')}."
        )
        return MeaningVerdict("compositional", sentence, tuple(well), found)
    if clear or (read and not known):
        shown = clear or read
        return MeaningVerdict("partial", _partial(found, shown, well), tuple(shown), found)
    if found.score is None:
        return MeaningVerdict(None, _too_little(found, known), (), found)
    if known:
        unseen = [test for name in known if (test := found.unseen[name])]
        sentence = (
            f"Holistic: the nearest message gives {_names(list(known))} correctly"
            f" {_rate(known.values(), 'messages whose meaning was seen')}"
        )
        if unseen:
            sentence += f", but a lexicon only {_rate(unseen, 'unseen combinations')}"
        return MeaningVerdict("holistic", f"{sentence}.", tuple(known), found)
    return MeaningVerdict("none", _nothing(found), (), found)


def meaning_claim(verdict: MeaningVerdict | None, slots: bool) -> Claim:
    """`slots` says whether the language's positions are independent."""
    if verdict is None:
        caveat = "Without --meanings, nothing is said on whether the parts mean something."
        if slots:
            caveat += " A compositional code with a symbol for each attribute looks like this too."
        return Claim(caveats=[caveat], figures={"meaning": None})
    evidence, table = verdict.figures(), verdict.table()
    kept = {key: evidence.pop(key) for key in ("meaning", "compositionality")}
    return Claim(
        "Whether the parts mean something",
        verdict.sentence,
        figures=kept | {"meaning_evidence": evidence},
        columns=kept,
        tables=[table] if table else [],
    )


def _beating(tests: dict[str, Accuracy | None]) -> dict[str, Accuracy]:
    return {name: test for name, test in tests.items() if test and test.beats_shuffles}


def _partial(found: Generalisation, shown: dict[str, Accuracy], well: dict[str, Accuracy]) -> str:
    weak = {name: test for name, test in shown.items() if name not in well}
    clauses = [
        f"{_subject(list(tests))} read correctly {_rate(tests.values(), 'unseen combinations')}"
        for tests in (well, weak)
        if tests
    ]
    if rest := [name for name, test in found.unseen.items() if test and name not in shown]:
        clauses.append(f"{_subject(rest)} not read clearly above chance")
    if untested := [name for name, test in found.unseen.items() if not test]:
        clauses.append(f"{_names(untested)} had too few repeated values to test")
    return f"Partly compositional: {'; '.join(clauses)}."


def _too_little(found: Generalisation, known: dict[str, Accuracy]) -> str:
    if len(found.unseen) < 2:
        cause = "fewer than two attributes vary, so there are no new combinations"
    else:
        cause = (
            f"{found.meanings:,} distinct meanings give too few new combinations of known values"
        )
    sentence = f"Too little to tell whether parts have meanings: {cause}."
    if known:
        rate = _rate(known.values(), "cases")
        sentence += f" The nearest message gives {_names(list(known))} correctly {rate}."
    return sentence


def _nothing(found: Generalisation) -> str:
    tests = [test for test in found.unseen.values() if test]
    rate = _rate(tests, "unseen combinations")
    sentence = (
        f"No measurable meaning: attributes are read correctly {rate},"
        f" which in {max(test.cases for test in tests):,} cases does not beat shuffled meanings."
    )
    if any(found.seen.values()):
        return f"{sentence} Nor do messages identify meanings that were seen."
    return f"{sentence} Too few meanings repeat to tell a holistic code from noise."


def _rate(tests: Iterable[Accuracy], cases: str) -> str:
    right, chance = (fmean(column) for column in zip(*(test[:2] for test in tests), strict=True))
    shown = min(right, 0.99) if right < 1 else right
    return f"in {shown:.0%} of {cases} (chance {chance:.0%})"


def _names(names: Sequence[str]) -> str:
    if len(names) > _NAMED:
        names = [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} other attributes"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _subject(names: Sequence[str]) -> str:
    return f"{_names(names)} {'is' if len(names) == 1 else 'are'}"


def _cells(test: Accuracy | None) -> list[str]:
    return [percent(test.right), percent(test.chance), number(test.p, 3)] if test else [MISSING] * 3
