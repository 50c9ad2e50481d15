"""The verdict on what kind of grammar a language takes.

docs/analyze.md has the rules, and their power and false alarms from `benchmarks/calibration.py`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from egi_cli.core.corpus import Corpus
from egi_cli.core.grammar import Grammar
from egi_cli.formats.tables import Table, number, percent
from egi_cli.measures.independence import independent_bits
from egi_cli.study.figures import Bar
from egi_cli.study.judging.chains import chain_bits
from egi_cli.study.judging.claim import Chart, Claim
from egi_cli.study.judging.parses import Nesting, Parses
from egi_cli.study.judging.usage import FEWEST_MESSAGES, Usage
from egi_cli.study.wording import count

Syntax = Literal["none", "templates", "finite-state", "phrases", "recursion"]

LEAST_SAVING = 0.015
"""Of the rival's bits. Neither search is exact, so less than this shows nothing."""
POWER = {300: (12, 12), 1000: (6, 6), 2000: (30, 30), 5000: (6, 6)}
"""By number of messages: how many hierarchical test languages are found so, and out of how many."""
_LEAST_DEPENDENCE = 0.01  # of the grammar's bits
_LEAST_NESTING = 0.01  # of the messages
_MOST_ROWS_PER_RULE = 1.5  # in a grammar that lists its rows
_SHORT = 6  # symbols on average; the test languages' messages are longer
_CAPTION = "Both shapes of grammar are searched for in the same way. Shorter is better."
_WITHOUT_PHRASES = {
    "none": "No syntax found: no grammar does better than to fill each position independently.",
    "templates": "Messages are variations on a list of templates, and no phrase pays for itself.",
    "finite-state": "Messages are chains of symbols or words, and no phrase pays for itself.",
}


class SyntaxVerdict:
    """Compares the shortest grammar found with the shortest finite-state one, on their messages."""

    def __init__(
        self, messages: Corpus, free: Grammar, finite_state: Grammar, usage: Usage
    ) -> None:
        """`usage` is that of the whole language, of which the messages are a part."""
        self.messages, self._usage = messages, usage
        self.free, self.rival = Parses(free, messages), Parses(finite_state, messages)
        self.bits, self.rival_bits = self.free.counted.bits, self.rival.counted.bits

    @property
    def saving(self) -> float:
        """The share of the rival's bits that the free grammar saves."""
        return max(0.0, 1 - self.bits / self.rival_bits)

    @property
    def needed(self) -> float:
        """The saving that counts.

        A finite-state rule takes one more label, to say what follows it. Saving only that is a
        matter of notation.
        """
        links = self.free.phrasal_rules * self.free.counted.label_bits
        return max(LEAST_SAVING, links / self.rival_bits)

    @cached_property
    def nesting(self) -> Nesting | None:
        """Recursion, if it is more than a few odd parses or a way to write fixed layers."""
        found, lengths = self.free.nesting(), self.messages.lengths
        real = found and found.pays and found.messages.mean() >= _LEAST_NESTING
        return found if real and lengths.min() < lengths.max() else None

    @cached_property
    def kind(self) -> Syntax | None:
        if self._usage.too_few or self._too_small_a_sample:
            return None
        if self.saving >= self.needed and self.free.reused_phrases() and self._beats_chains:
            return "recursion" if self.nesting else "phrases"
        if self.free.dependence() < _LEAST_DEPENDENCE * self.bits:
            return "none"
        return "templates" if self.free.rows_per_rule() <= _MOST_ROWS_PER_RULE else "finite-state"

    @property
    def hierarchy(self) -> bool:
        return self.kind in ("phrases", "recursion")

    def claim(self, files: tuple[str, str]) -> Claim:
        """`files` are where the two grammars are kept."""
        size = len(self.messages)
        evidence = {
            "grammar": files[0],
            "finite_state_grammar": files[1],
            "messages": size,
            "bits": self.bits / size,
            "finite_state_bits": self.rival_bits / size,
            "independent_bits": independent_bits(self.messages) / size,
            "saving": self.saving,
            "needed": self.needed,
            "reused_phrases": self.free.reused_phrases(),
            "nested_share": float(self.nesting.messages.mean()) if self.nesting else 0.0,
        }
        saving = None if self.kind is None else self.saving
        return Claim(
            "What kind of grammar it takes",
            self._sentence(),
            list(self._caveats()),
            {"syntax": self.kind, "hierarchy": self.hierarchy, "syntax_evidence": evidence},
            {"syntax": self.kind, "saving_over_finite_state": saving},
            [self._table()],
            [
                Chart(
                    "grammars", self._bars(), "bits a message: messages + grammar (pale)", _CAPTION
                )
            ],
        )

    @cached_property
    def _beats_chains(self) -> bool:
        return self.bits < chain_bits(self.messages)

    @cached_property
    def _too_small_a_sample(self) -> bool:
        return Usage.of(self.messages).distinct < FEWEST_MESSAGES / 2

    def _sentence(self) -> str:
        shorter = f"is {self.saving:.1%} shorter than any finite-state one found."
        if self.kind == "recursion":
            return f"Phrases nest inside each other: a recursive grammar {shorter}"
        if self.kind == "phrases":
            return f"Phrases are reused in several places: a grammar with them {shorter}"
        if self.kind:
            return _WITHOUT_PHRASES[self.kind]
        distinct = self._usage.distinct
        if self._usage.too_few:
            return (
                "There are too few distinct messages to tell what grammar they take"
                f" ({distinct}; it takes {FEWEST_MESSAGES})."
            )
        return "The sample has too few distinct messages to tell what grammar they take."

    def _caveats(self) -> Iterator[str]:
        if self.kind is None or self.hierarchy:
            return
        if self.saving < self.needed:
            yield (
                f"To count, phrases would have to save {self.needed:.1%} over a finite-state"
                f" grammar; they save {self.saving:.1%}. {self._power()}"
            )
            return
        doubt = "only by listing its words or word classes once"
        if self.free.reused_phrases():
            doubt = "a Markov chain that is told each message’s length is shorter still"
        yield (
            f"The grammar is {self.saving:.1%} shorter than any finite-state grammar found, but"
            f" {doubt}. {self._power()}"
        )

    def _power(self) -> str:
        """What could have been found at this size."""
        sizes = [size for size in POWER if 0.85 * size <= len(self.messages)]
        if not sizes:
            return (
                f"{count(len(self.messages), 'message')} are too few to rule hierarchy out:"
                " its rules may cost more than they save."
            )
        found, tried = POWER[sizes[-1]]
        short = self.messages.lengths.mean() < _SHORT
        return (
            f"From {sizes[-1]:,} messages, the test finds hierarchy in {found} of {tried} languages"
            f" built to have it{', but their messages are longer than these' * bool(short)}."
        )

    def _bars(self) -> list[Bar]:
        size = len(self.messages)
        return [
            Bar("independent symbols", independent_bits(self.messages) / size),
            Bar("finite-state", self.rival_bits / size, self.rival.counted.gdl / size),
            Bar("any shape", self.bits / size, self.free.counted.gdl / size, own=True),
        ]

    def _table(self) -> Table:
        independent, rival, free = (bar.bits for bar in self._bars())
        rows = [
            ["independent symbols", number(independent, 2), "", ""],
            ["finite-state", number(rival, 2), number(len(self.rival.grammar)), ""],
            ["any shape", number(free, 2), number(len(self.free.grammar)), percent(self.saving)],
        ]
        rows[1][-1] = percent(max(0.0, 1 - rival / independent))
        note = "Bits a message, with the rules. Each saving is over the row above."
        if self.hierarchy:
            note += f" It takes {self.needed:.1%} to claim phrases."
        if self.nesting and self.hierarchy:
            label, share = self.nesting.label, self.nesting.messages.mean()
            note += f" In {share:.0%} of messages a phrase, such as {label}, is inside itself."
        title = f"The shortest grammars found for {count(len(self.messages), 'message')}"
        return Table(title, ["grammar", "bits", "rules", "saves"], rows, note=note)
