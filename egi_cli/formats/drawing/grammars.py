"""A grammar as a linguist would write it: `E → [ E {+ * -} E ] | {0 1 2}`."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from egi_cli.core.classes import Class, overlap_heavily
from egi_cli.core.grammar import Grammar
from egi_cli.formats.drawing.grid import COLUMN, FONT, pad, svg_document, text_width
from egi_cli.formats.drawing.outline import Entry, Outline, Slot
from egi_cli.formats.tables import percent, printable

_SMALL = 300  # phrasal rules, up to which all are shown by default
_RULES = 40  # shown by default of a larger grammar, or of templates
_WIDTH = 100  # columns, past which alternatives take a line each
_IN_PLACE = 12  # symbols; a larger class that is used twice is written once, under its label
_LISTED = 20  # symbols shown of one class
_LINE = 20  # pixels
_LOOKS_LIKE_NOTATION = re.compile(r"[|→…]|[{~'].*|.*\}")


def draw_grammar(grammar: Grammar, svg: bool, count: int | None, full: bool) -> str:
    outline = Outline(grammar)
    sizes = [len(symbols) for symbols in outline.classes.values()]
    templates = not full and overlap_heavily(sizes, len(grammar.symbols))
    whole = full or (not templates and np.count_nonzero(~grammar.lexical) <= _SMALL)
    entries = outline.commonest(count or (len(grammar) if whole else _RULES))
    lines = list(_Page(grammar, entries, templates, full).lines())

    notes = []
    if templates:
        notes.append(
            f"The {len(sizes):,} classes overlap, so each is shown as its likeliest symbol,"
            " after ~ if it gives that symbol at most half of the time."
        )
    if missing := len(outline.labels) - len(entries):
        notes.append(f"The rules of {missing:,} more label{'s' * (missing > 1)} are left out.")
    if notes:
        notes += [] if full else ["`egi draw --full` shows everything."]
        lines += ["", *textwrap.wrap(" ".join(notes), _WIDTH)]
    return _svg(lines) if svg else "".join(f"{line}\n" for line in lines)


class _Page:
    """Writes the entries. With `templates`, each class is written as its likeliest symbol."""

    def __init__(self, grammar: Grammar, entries: list[Entry], templates: bool, full: bool) -> None:
        self._entries, self._templates = entries, templates
        self._listed = None if full else _LISTED
        self._labels = list(map(printable, grammar.labels))
        taken = set(self._labels)
        self._symbols = [
            f"'{symbol}'" if symbol in taken or _LOOKS_LIKE_NOTATION.fullmatch(symbol) else symbol
            for symbol in map(printable, grammar.symbols)
        ]
        slots = [slot for entry in entries for each in entry.shown for slot in each.slots]
        uses = Counter(slot.label for slot in slots)
        self._named = {
            slot.label: slot.symbols
            for slot in ([] if templates else slots)
            if slot.label is not None and len(slot.symbols) > _IN_PLACE and uses[slot.label] > 1
        }

    def lines(self) -> Iterator[str]:
        labels = [*(entry.label for entry in self._entries), *self._named]
        margin = max(text_width(self._labels[label]) for label in labels)
        for entry in self._entries:
            yield from self._entry(entry, margin)
        for label, symbols in self._named.items():
            yield f"{pad(self._labels[label], margin)} → {self._class(symbols)}"

    def _entry(self, entry: Entry, margin: int) -> Iterator[str]:
        """One line if it fits. Otherwise a line for each alternative, after its probability."""
        head = f"{pad(self._labels[entry.label], margin)} → "
        sides = [list(map(self._slot, alternative.slots)) for alternative in entry.shown]
        shares = [alternative.probability for alternative in entry.shown]
        rest = [f"… {len(entry.hidden):,} more"] if entry.hidden else []
        line = head + " | ".join([*map(" ".join, sides), *rest])
        if len(sides) == 1 or text_width(line) <= _WIDTH:
            yield line
            return
        if self._templates:
            cell = max(text_width(word.removeprefix("~")) for side in sides for word in side) + 1
            sides = [[pad(w if w[0] == "~" else f" {w}", cell) for w in side] for side in sides]
        shares += [sum(alternative.probability for alternative in entry.hidden)] * len(rest)
        texts = [*(" ".join(side).rstrip() for side in sides), *rest]
        column = min(max(map(text_width, texts)), _WIDTH)
        for text, share in zip(texts, shares, strict=True):
            yield f"{head}{pad(text, column)}  {percent(share):>6}"
            head = f"{' ' * margin} | "

    def _slot(self, slot: Slot) -> str:
        if slot.label is not None and (not slot.symbols or slot.label in self._named):
            return self._labels[slot.label]
        likeliest, probability = next(iter(slot.symbols.items()))
        if self._templates or len(slot.symbols) == 1:
            return "~" * (probability <= 0.5) + self._symbols[likeliest]
        return self._class(slot.symbols)

    def _class(self, symbols: Class) -> str:
        words = [self._symbols[symbol] for symbol in islice(symbols, self._listed)]
        if len(words) < len(symbols):
            words.append(f"… {len(symbols) - len(words):,} more")
        return f"{{{' '.join(words)}}}"


def _svg(lines: list[str]) -> str:
    texts = (
        f'<text x="{COLUMN}" y="{FONT + row * _LINE}" xml:space="preserve">'
        f"{html.escape(line)}</text>\n"
        for row, line in enumerate(lines)
    )
    return svg_document("".join(texts), max(map(text_width, lines)), len(lines) * _LINE, "start")
