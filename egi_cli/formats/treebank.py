"""Treebanks: Penn-style bracketed trees, written one a line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask, batches, offsets_of
from egi_cli.core.corpus import Corpus, Origin, intern
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.limits import MAX_LENGTH, MAX_MESSAGES, MAX_SYMBOLS
from egi_cli.core.notation import LINE_END, is_number_list, tokenise
from egi_cli.core.treebank import UNLABELLED, Treebank
from egi_cli.formats.escapes import Escapes
from egi_cli.formats.files import FileName, Text, read_text, write_text
from egi_cli.formats.lines import Lines, filled_lines
from egi_cli.formats.penn import without_unspoken

# NLTK reads a backslash before a bracket as an escape, so backslashes are reserved too.
_ESCAPES = Escapes("()\\")
_BATCH = 1 << 18  # symbols written at a time


class _Tokens(NamedTuple):
    """A text as `(LABEL`, `)` and symbols: each token's spelling in `words`, and its line."""

    words: list[str]
    ids: Ids
    lines: Ids


def read_treebank(source: FileName, *, keep_punctuation: bool = False) -> Treebank:
    """Read trees in brackets, with or without labels, or as nested JSON arrays.

    The Penn Treebank's traces are left out, and so is what is tagged as punctuation, unless kept.
    """
    treebank = without_unspoken(parse_treebank(read_text(source)), keep_punctuation)
    treebank.corpus.refuse_longer_than(MAX_LENGTH, "reading")
    return treebank


def parse_treebank(text: Text) -> Treebank:
    """The trees of a decoded text, with all their leaves, however long they are."""
    lines = filled_lines(text)
    if not lines.distinct:
        raise EgiError(f"{text.name}: there are no trees in it")
    if re.match(r'\s*(\{|\[\s*(["\[{]|$)|\[.*\[)', lines.distinct[0]):
        from egi_cli.formats.json_trees import as_brackets

        return _parse(as_brackets(text, _ESCAPES))
    one_tree = re.compile(r"\s*\(.*\)\s*").fullmatch
    if len(lines.distinct) < len(lines.ids) and all(map(one_tree, lines.distinct)):
        treebank = _parse_repeated_lines(lines)
        if treebank is not None:
            return treebank
    return _parse(text)


def write_treebank(treebank: Treebank, target: FileName) -> None:
    """Write a tree a line, in the brackets that `nltk.Tree.fromstring` reads."""
    write_text(format_trees(treebank), target)


def format_trees(treebank: Treebank) -> Iterator[str]:
    """The treebank's text, in chunks of whole lines."""
    symbols = [f" {_ESCAPES.escape(symbol)}" for symbol in treebank.corpus.symbols]
    openings = [f"{gap}({_ESCAPES.escape(label)}" for gap in " \n" for label in treebank.labels]
    pieces = np.array([*symbols, *openings, ")"], dtype=object)
    for first, last in batches(treebank.corpus.offsets, _BATCH):
        part = treebank.take(np.arange(first, last))
        tokens = part.corpus.tokens_in(treebank.corpus.symbols)
        starts, ends = part.token_spans()
        opened = np.cumsum(np.bincount(starts, minlength=len(tokens)))
        closed = np.cumsum(np.bincount(ends))[:-1]
        nodes = part.node_labels + len(symbols)
        nodes[part.offsets[:-1]] += len(treebank.labels)
        ids = np.full(len(tokens) + 2 * len(nodes), len(pieces) - 1)
        ids[np.arange(len(tokens)) + opened + closed] = tokens
        ids[np.arange(len(nodes)) + starts + closed[starts]] = nodes
        yield "".join(pieces[ids].tolist())[1:] + "\n"


def _parse_repeated_lines(lines: Lines) -> Treebank | None:
    """Parse each distinct line once; None unless every line is one sound tree."""
    _refuse_too_many(lines.name, len(lines.ids), MAX_MESSAGES, "trees")
    try:
        trees = _parse(Text(lines.name, lines.distinct))
    except EgiError:
        return None
    origin = trees.corpus.origin
    if origin is None or origin.lines.tolist() != list(range(1, len(lines.distinct) + 1)):
        return None
    trees = trees.take(lines.ids.astype(np.int64))
    return replace(trees, corpus=replace(trees.corpus, origin=lines.origin))


def _parse(text: Text, labelled: bool | None = None) -> Treebank:
    _refuse_other_formats(text)
    tokens = _tokenise(text.lines)
    steps = np.array([(w[0] == "(") - (w == ")") for w in tokens.words], dtype=np.int8)[tokens.ids]
    depths = np.cumsum(steps, dtype=np.int32)
    opening, closing, is_leaf = np.flatnonzero(steps > 0), np.flatnonzero(steps < 0), steps == 0
    roots = opening[depths[opening] == 1]
    _refuse_unbalanced(text.name, tokens, steps, depths, roots)
    _refuse_too_many(text.name, len(roots), MAX_MESSAGES, "trees")

    # At each depth, the nth closing bracket matches the nth opening one.
    match = np.empty_like(opening)
    match[np.argsort(depths[opening], kind="stable")] = closing[
        np.argsort(depths[closing], kind="stable")
    ]
    outer = _is_outer_bracket(tokens, opening, match, depths)
    if labelled is None and not _has_labels(text.name, tokens, opening, outer, roots, is_leaf):
        lines = [line.replace("(", f"({UNLABELLED} ") for line in text.lines]
        return _parse(Text(text.name, lines), labelled=True)
    leaves_before = offsets_of(is_leaf)
    starts, ends = leaves_before[opening], leaves_before[match]
    for token in opening[starts == ends][:1]:
        _fail(text.name, tokens, token, "a bracket has no symbols in it; a tree is like (X a b)")

    opening, starts, ends = opening[~outer], starts[~outer], ends[~outer]
    offsets = np.append(np.searchsorted(opening, roots), len(opening))
    shift = np.repeat(leaves_before[roots], np.diff(offsets))
    spans = (starts - shift).astype(np.int32), (ends - shift).astype(np.int32)

    symbols, leaves = _names(tokens, is_leaf)
    _refuse_too_many(text.name, len(symbols), MAX_SYMBOLS, "distinct symbols")
    origin = Origin(text.name, tokens.lines[roots].astype(np.int64))
    bounds = np.append(leaves_before[roots], len(leaves))
    labels, node_labels = _names(tokens, opening)
    corpus = Corpus.from_arrays(symbols, leaves, bounds, origin)
    return Treebank(corpus, tuple(labels), node_labels, *spans, offsets)


def _tokenise(lines: list[str]) -> _Tokens:
    words, ids, offsets = tokenise(lines, space_out=_space_brackets)
    numbers = np.arange(1, len(offsets), dtype=np.int32)
    return _Tokens(words, ids, np.repeat(numbers, np.diff(offsets)))


def _space_brackets(text: str) -> str:
    """Join each opening bracket to its label, and set all brackets off from their neighbours."""
    text = re.sub(rf"\(\s+(?=[^\s{LINE_END}])", "(", text)
    return text.replace("(", " (").replace(")", " ) ")


def _names(tokens: _Tokens, where: Indices | np.ndarray) -> tuple[list[str], Ids]:
    """The table of the labels or symbols at these tokens, and each token's index in it."""
    ids = tokens.ids[where]
    used = np.flatnonzero(np.bincount(ids))
    spelt = (tokens.words[word].removeprefix("(") or UNLABELLED for word in used.tolist())
    names, numbers = intern([_ESCAPES.unescape(name) for name in spelt])
    renumbered = np.zeros(len(tokens.words), dtype=np.int32)
    renumbered[used] = numbers
    return names, renumbered[ids]


def _is_outer_bracket(tokens: _Tokens, opening: Indices, match: Indices, depths: Ids) -> np.ndarray:
    """Which nodes are the Penn Treebank's `( (S …) )`: a root without a label over one child."""
    outer = np.array([word == "(" for word in tokens.words])[tokens.ids[opening]]
    outer &= depths[opening] == 1
    outer[:-1] &= (opening[1:] == opening[:-1] + 1) & (match[1:] == match[:-1] - 1)
    outer[-1] = False
    return outer


def _has_labels(
    name: str, tokens: _Tokens, opening: Indices, outer: Mask, roots: Indices, is_leaf: Mask
) -> bool:
    """Whether the word after an opening bracket is a label, as in `(X a b)`, or a symbol."""
    if "(" not in tokens.words and f"({UNLABELLED}" in tokens.words:
        return True
    counts = np.bincount(tokens.ids[opening[~outer]], minlength=len(tokens.words)).tolist()
    heads = {word[1:]: n for word, n in zip(tokens.words, counts, strict=True) if n}
    bare = heads.pop("", 0)  # brackets that have no label on any reading
    capitals = any(head != head.lower() for head in heads)
    if bare < np.count_nonzero(outer) or (not bare and capitals):
        return True
    leaves = dict(zip(tokens.words, np.bincount(tokens.ids[is_leaf]).tolist(), strict=False))
    recurring = sum(n for head, n in heads.items() if 10 * leaves.get(head, 0) >= n)
    lower = sum(n for head, n in heads.items() if head == head.lower())
    half = sum(heads.values()) / 2
    if bare and max(recurring, lower) >= half:
        return False
    varied = len(np.unique(tokens.ids[roots])) > 1 and all(map(str.isalnum, heads))
    if bare or (recurring >= half and varied):
        raise EgiError(
            f"{name}: {quote(next(iter(heads)))} could be a label or a symbol; for trees without"
            " labels use `sed 's/(/(X /g'`, and for trees with them `sed 's/( */(L/g'`"
        )
    return True


def _refuse_other_formats(text: Text) -> None:
    number, line = next(((n, s.strip()) for n, s in enumerate(text.lines, 1) if s.strip()), (0, ""))
    if not line:
        raise EgiError(f"{text.name}: there are no trees in it")
    if line.startswith("(") and not ("," in line and is_number_list(line)):
        return
    if any(re.search(r"\s->\s.*\[.*\]", line) for line in text.lines[:50]):
        problem = "this is a grammar, not a treebank; `egi parse-pcfg` parses messages with it"
    else:
        problem = f"{quote(line)} is not a tree; `egi parse-ccl` turns messages into trees"
    raise EgiError(f"{text.name}:{number}: {problem}")


def _refuse_unbalanced(
    name: str, tokens: _Tokens, steps: np.ndarray, depths: Ids, roots: Indices
) -> None:
    for token in np.flatnonzero((depths < 0) | ((depths == 0) & (steps == 0)))[:1]:
        word = tokens.words[tokens.ids[token]]
        stray = "unbalanced brackets: a `)` too many" if word == ")" else None
        _fail(name, tokens, token, stray or f"{quote(word)} stands outside the brackets of a tree")
    if depths[-1] > 0:
        _fail(name, tokens, roots[-1], "unbalanced brackets: this tree is never closed")


def _refuse_too_many(name: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise EgiError(f"{name}: {count:,} {things} are past the limit of {limit:,}")


def _fail(name: str, tokens: _Tokens, token: int, problem: str) -> NoReturn:
    raise EgiError(f"{name}:{tokens.lines[token]}: {problem}")
