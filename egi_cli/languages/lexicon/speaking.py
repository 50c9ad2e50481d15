"""From meanings to messages."""

import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from egi_cli.core.lexicon import Attribute, Entry, Lexicon
from egi_cli.core.numeric import ABSENT, number_in, range_names

_BEAM = 8
_Sense = tuple[tuple[int, str], ...]  # attributes by number, with their values


class Speaker:
    """Says a meaning with the entries that are most often used for its values."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._attributes, self._after = lexicon.attributes, lexicon.precedence()
        self._number = {attribute.name: i for i, attribute in enumerate(lexicon.attributes)}
        self._forms: defaultdict[_Sense, list[Entry]] = defaultdict(list)
        for entry in sorted(lexicon.entries, key=lambda entry: -entry.count):
            self._forms[self._sense(entry)].append(entry)
        self._shapes: list[dict[tuple[int, ...], None]] = [{} for _ in lexicon.attributes]
        for sense in self._forms:
            self._shapes[sense[0][0]][tuple(attribute for attribute, _ in sense)] = None

    def say(self, cells: Sequence[str]) -> list[str] | None:
        """The symbols for these values of the lexicon's attributes; None if one has no form."""
        values = list(map(_value, self._attributes, cells))
        senses = self._cover(values)
        if senses is None:
            return None
        leads = [sense[0][0] for sense in senses]
        after = self._after
        senses.sort(key=lambda s: sum(after[s[0][0], b] > after[b, s[0][0]] for b in leads))
        entries = [self._forms[sense][0] for sense in senses]
        usual = [e for sense in senses for e in self._forms[sense] if _is_obligatory(e)]
        if len(usual) > len(entries) and all(map(_is_obligatory, entries)):
            entries = sorted(usual, key=lambda entry: entry.position)  # some are said twice
        return [symbol for entry in entries for symbol in entry.form]

    def _sense(self, entry: Entry) -> _Sense:
        return tuple(sorted((self._number[name], value) for name, value in entry.meaning.items()))

    def _cover(self, values: list[str]) -> list[_Sense] | None:
        """The likeliest way to part the values into senses and values that go unsaid."""
        ways: dict[frozenset[int], tuple[float, list[_Sense]]] = {frozenset(): (0.0, [])}
        for lead, value in enumerate(values):
            if value in ABSENT:
                continue
            steps, previous, ways = self._steps(lead, values), ways, {}
            for said, (score, senses) in previous.items():
                for shape, gain, more in [((), 0.0, [])] if lead in said else steps:
                    key = said.union(shape) - {lead}
                    if said.isdisjoint(shape) and (key not in ways or ways[key][0] < score + gain):
                        ways[key] = score + gain, senses + more
            ways = dict(heapq.nlargest(_BEAM, ways.items(), key=lambda way: way[1][0]))
        return ways[frozenset()][1] if frozenset() in ways else None

    def _steps(
        self, lead: int, values: list[str]
    ) -> list[tuple[tuple[int, ...], float, list[_Sense]]]:
        """The ways to say one value: the attributes covered, a log chance, and the sense used."""
        steps = []
        for shape in self._shapes[lead]:
            if forms := self._forms.get(sense := tuple((a, values[a]) for a in shape)):
                uses = forms[0].count
                steps.append((shape, math.log(uses**2 / (uses + 1) / forms[0].occasions), [sense]))
        attribute = self._attributes[lead]
        silence = attribute.unsaid.get(values[lead], 0) / attribute.values.get(values[lead], 1)
        if silence > 0.5:
            steps.append(((), math.log(silence**2 / 4), []))
        return steps


def _value(attribute: Attribute, cell: str) -> str:
    """The cell, or for a quantity the range that it is in."""
    if attribute.cuts and not math.isnan(number := number_in(cell)):
        return range_names(attribute.cuts)[bisect_right(attribute.cuts, number)]
    return cell


def _is_obligatory(entry: Entry) -> bool:
    return entry.at_position > 0.75 * entry.occasions
