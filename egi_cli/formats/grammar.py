"""Grammars: NLTK's PCFG text, under comments that give the format version and the settings."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import offsets_of
from egi_cli.core.corpus import symbol_order
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.grammar import START, TOP, Grammar
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.files import (
    FileName,
    Text,
    has_version_line,
    read_text,
    version_line,
    write_text,
)

FORMAT_VERSION = 1
_SETTINGS = "# settings: "
_ESCAPES = Escapes('"')
_SUM_TOLERANCE = 0.01  # NLTK's

_LABEL = r"""[^\s'"|\[\]]+"""
_LEFT_SIDE = re.compile(rf"({_LABEL}?)\s+->|({_LABEL}?)->")
_ITEM = re.compile(rf"""{_LABEL}|'[^']*'|"[^"]*"|\[[^\]]*\]|\S""")
_PROBABILITY = re.compile(r"\[\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*\]")


class _WrittenRule(NamedTuple):
    line: int
    lhs: str
    rhs: list[str]  # symbols keep their opening quote, as `'a`
    probability: float


def read_grammar(source: FileName) -> Grammar:
    """Read any PCFG that NLTK reads, or one that the paper's toolkit wrote."""
    return parse_grammar(read_text(source))


def parse_grammar(text: Text) -> Grammar:
    """The grammar of a decoded text."""
    settings = _read_header(text)
    rules: list[_WrittenRule] = []
    start = None
    for number, line in _statements(text.lines):
        try:
            if directive := re.fullmatch(r"%\s*start\s+(\S+)", line):
                start = directive[1]
            else:
                rules.extend(_parse_rules(number, line))
        except ValueError as error:
            raise EgiError(f"{text.name}:{number}: {error}") from error
    if not rules:
        raise EgiError(f"{text.name}: there are no rules in it")
    return _assemble(text.name, rules, start, settings)


def write_grammar(grammar: Grammar, target: FileName) -> None:
    """Write a rule a line, in the text that `nltk.PCFG.fromstring` reads."""
    write_text(["".join(f"{line}\n" for line in _format(grammar))], target)


def format_rules(grammar: Grammar) -> list[str]:
    """Each rule as `LHS -> RHS`, without its probability."""
    items = [*grammar.labels, *map(_quote_symbol, reversed(grammar.symbols))]
    return [f"{items[lhs]} -> {' '.join([items[i] for i in rhs])}" for lhs, rhs, _ in grammar]


def _format(grammar: Grammar) -> Iterator[str]:
    yield version_line("grammar", FORMAT_VERSION)
    if grammar.settings:
        yield _SETTINGS + " ".join(grammar.settings.split())
    if grammar.labels[START] != TOP or grammar.lhs[0] != START:
        yield f"%start {grammar.labels[START]}"
    probabilities = grammar.probabilities.tolist()
    # NLTK rejects exponents.
    decimals = {p: np.format_float_positional(p, trim="0") for p in set(probabilities)}
    for rule, probability in zip(format_rules(grammar), probabilities, strict=True):
        yield f"{rule} [{decimals[probability]}]"


def _quote_symbol(symbol: str) -> str:
    if "'" in symbol:
        return f'"{_ESCAPES.escape(symbol)}"'
    return f"'{_ESCAPES.escape(symbol, reserved=False)}'"


def _read_header(text: Text) -> str:
    """Check the format version, and return the settings."""
    has_version_line(text.name, text.lines[0], "grammar", FORMAT_VERSION)
    noted = (line for line in text.lines[:3] if line.startswith(_SETTINGS))
    return next(noted, "").removeprefix(_SETTINGS).strip()


def _statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, without comments; a final backslash continues a line."""
    pending = ""
    for number, written in enumerate(lines, 1):
        line, pending = pending + written.strip(), ""
        if line.startswith("#"):
            continue
        if line.endswith("\\") and number < len(lines):
            pending = line[:-1] + " "
        elif line:
            yield number, line


def _parse_rules(number: int, line: str) -> Iterator[_WrittenRule]:
    left = _LEFT_SIDE.match(line)
    if left is None:
        if line.startswith("("):
            raise ValueError("this is a treebank, not a grammar; `egi label-bmm` makes one from it")
        raise ValueError(
            f"{quote(line)} is not a rule such as `TOP -> A 'b' [0.5]`;"
            " `egi parse-ccl | egi label-bmm` makes a grammar from messages"
        )
    rhs: list[str] = []
    probability = None
    for item in [*_ITEM.findall(line, left.end()), "|"]:
        if item == "|":
            if probability is None:
                raise ValueError("the rule has no probability; add one such as [0.5]")
            if not rhs:
                raise ValueError("the rule has an empty right side, which egi cannot use")
            yield _WrittenRule(number, left[1] or left[2], rhs, probability)
            rhs, probability = [], None
        elif item[0] == "[":
            if probability is not None:
                raise ValueError("the rule has two probabilities; put `|` between alternatives")
            if not _PROBABILITY.fullmatch(item) or (probability := float(item[1:-1])) > 1:
                raise ValueError(f"{quote(item)} is not a probability from 0 to 1")
        elif item[0] in "'\"]":
            if item[1:-1].split() != [item[1:-1]]:
                raise ValueError(f"{quote(item)} is not a quoted symbol without white space")
            rhs.append("'" + (_ESCAPES.unescape(item[1:-1]) if "%" in item else item[1:-1]))
        else:
            rhs.append(item)


def _find_start(name: str, rules: list[_WrittenRule]) -> str:
    """The first rule's label, as in NLTK; or `TOP` above it, wherever the toolkit put that."""
    first = rules[0].lhs
    if first == TOP:
        return first
    children: dict[str, set[str]] = {}
    for rule in rules:
        children.setdefault(rule.lhs, set()).update(rule.rhs)

    def below(label: str) -> set[str]:
        reached, pending = {label}, [label]
        while pending:
            new = children.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        return reached

    reached = below(first)
    used = set().union(*children.values())
    if TOP in children and TOP not in used and first in below(TOP):
        return TOP
    rivals = [c for c in children if c not in reached and (c == TOP or first in children[c])]
    if rivals:
        roots = (c for c in children if c not in used and c != first and first in below(c))
        rival = next(roots, rivals[0])
        raise EgiError(
            f"{name}: it could start at {quote(first)}, whose rule is first, or at {quote(rival)};"
            f" add a line `%start {first}` or `%start {rival}`"
        )
    return first


def _assemble(name: str, rules: list[_WrittenRule], start: str | None, settings: str) -> Grammar:
    items = list(chain.from_iterable(rule.rhs for rule in rules))
    used = dict.fromkeys(items)
    defined = dict.fromkeys(rule.lhs for rule in rules)
    start = start or _find_start(name, rules)
    if start not in defined:
        raise EgiError(f"{name}: the start label {quote(start)} has no rules")
    labels = tuple(dict.fromkeys([start, *defined]))
    symbols = tuple(sorted((item[1:] for item in used if item[0] == "'"), key=symbol_order))
    index = {label: number for number, label in enumerate(labels)}
    index |= {f"'{symbol}": ~number for number, symbol in enumerate(symbols)}
    for item in used:
        if item not in index:
            line = next(rule.line for rule in rules if item in rule.rhs)
            raise EgiError(
                f"{name}:{line}: the label {quote(item)} has no rules; if it is a symbol, quote it"
            )
    if not symbols:
        raise EgiError(f"{name}: no rule has a quoted symbol, so the grammar makes no messages")

    lhs = np.array([index[rule.lhs] for rule in rules], dtype=np.int32)
    probabilities = np.array([rule.probability for rule in rules])
    sums = np.bincount(lhs, probabilities)[lhs]
    for rule in np.flatnonzero(abs(sums - 1) >= _SUM_TOLERANCE)[:1].tolist():
        raise EgiError(
            f"{name}:{rules[rule].line}: the probabilities of {quote(rules[rule].lhs)}"
            f" sum to {sums[rule]:.4g}, not 1"
        )
    rhs = np.array([index[item] for item in items], dtype=np.int32)
    offsets = offsets_of([len(rule.rhs) for rule in rules])
    return Grammar(labels, symbols, lhs, rhs, offsets, probabilities, settings)
