"""Interlinear glosses: a message's forms, and under each what it means."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from egi_cli.core.errors import EgiError
from egi_cli.core.lexicon import Lexicon
from egi_cli.formats.drawing.grid import pad, text_width
from egi_cli.formats.files import FileName, write_text
from egi_cli.formats.inventory import split_word
from egi_cli.formats.tables import printable

STRAY = "-"


def gloss(meaning: Mapping[str, str]) -> str:
    """
    >>> gloss({"colour": "red", "size": "big"})
    'colour=red+size=big'
    """
    return "+".join(f"{attribute}={value}" for attribute, value in meaning.items())


def glosses(lexicon: Lexicon) -> Iterator[list[tuple[str, str]]]:
    """For each message that the lexicon was learnt from, its forms and their glosses.

    Values that the message leaves unsaid come last, under `∅`.
    """
    if lexicon.alignment is None:
        raise EgiError("a lexicon that was read from a file has no messages to gloss")
    words, entries, meanings = lexicon.alignment
    forms = [" ".join(split_word(word)) for word in words.symbols]
    texts = [*(gloss(entry.meaning) for entry in lexicon.entries), STRAY]
    senses = [*(entry.meaning for entry in lexicon.entries), {}]
    tokens, chosen = words.tokens.tolist(), entries.tolist()
    for (start, end), codes in zip(pairwise(words.offsets.tolist()), meanings.codes, strict=True):
        row = [(forms[tokens[word]], texts[chosen[word]]) for word in range(start, end)]
        said = {name for entry in chosen[start:end] for name in senses[entry]}
        unsaid = {
            attribute.name: values[code]
            for attribute, values, code in zip(
                lexicon.attributes, meanings.values, codes.tolist(), strict=True
            )
            if attribute.name not in said and values[code] in attribute.values
        }
        yield [*row, ("∅", gloss(unsaid))] if unsaid else row


def write_glosses(lexicon: Lexicon, target: FileName) -> None:
    """Write two aligned lines and an empty one for each message."""
    write_text(map(_block, glosses(lexicon)), target)


def _block(row: list[tuple[str, str]]) -> str:
    lines = ["", ""]
    for cells in row:
        texts = list(map(printable, cells))
        width = max(map(text_width, texts)) + 2
        for line, text in enumerate(texts):
            lines[line] += pad(text, width)
    return f"{lines[0].rstrip()}\n{lines[1].rstrip()}\n\n"
