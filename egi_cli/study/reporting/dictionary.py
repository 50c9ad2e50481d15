"""A lexicon as tables that read like a dictionary."""

from egi_cli.core.lexicon import LEVEL, Attribute, Entry, Lexicon
from egi_cli.formats.glosses import gloss
from egi_cli.formats.tables import Table, number, percent

_HEADER = ["form", "uses", "said", "right", "reliable"]
_ORDERS = {"fixed": "fixed: {}", "mixed": "partly fixed, usually {}", "free": "free"}


def dictionary_tables(lexicon: Lexicon, top: int | None = None) -> list[Table]:
    """A summary, a table for each attribute, and one for fused entries, each of `top` rows."""
    tables = [_summary(lexicon)]
    for attribute in lexicon.attributes:
        own = [e for e in lexicon.entries if list(e.meaning) == [attribute.name]]
        if own or attribute.unsaid:
            table = _table(attribute.name, own, top, 1)
            notes = filter(None, [table.note, _habits(attribute)])
            tables.append(table._replace(note=" ".join(notes)))
    if fused := [entry for entry in lexicon.entries if len(entry.meaning) > 1]:
        tables.append(_table("Several attributes in one form", fused, top, len(lexicon.attributes)))
    return tables


def _summary(lexicon: Lexicon) -> Table:
    reliable = [entry for entry in lexicon.entries if entry.reliable]
    strays = sum(lexicon.strays.values())
    symbols = strays + sum(entry.count * len(entry.form) for entry in lexicon.entries)
    covered = sum(entry.count * len(entry.form) for entry in reliable)
    rows = [
        ["messages", number(lexicon.messages)],
        ["entries", f"{len(lexicon.entries):,}, of which {len(reliable):,} are reliable"],
        ["symbols in reliable entries", percent(covered / symbols)],
        ["stray symbols", percent(strays / symbols)],
    ]
    if lexicon.slips:
        rows.append(["forms with one symbol wrong", number(lexicon.slips)])
    kind, names = lexicon.order()
    if kind in _ORDERS:
        rows.append(["order", _ORDERS[kind].format(", ".join(names))])
    note = "said: how often the value takes the form. right: how often reading it so is right."
    if not reliable and min((entry.p for entry in lexicon.entries), default=1) > LEVEL:
        note = "No entry is reliable: chance alone could have paired these forms and meanings."
    return Table("Lexicon", [], rows, "ll", note)


def _table(title: str, entries: list[Entry], top: int | None, width: int) -> Table:
    """The reliable and then the commonest entries, in the lexicon's order."""
    ranked = sorted(range(len(entries)), key=lambda i: (not entries[i].reliable, -entries[i].count))
    rows = [
        [
            _meaning(entry, width),
            " ".join(entry.form),
            number(entry.count),
            percent(min(1, entry.count / entry.occasions)),
            percent(entry.precision),
            "yes" if entry.reliable else "no",
        ]
        for entry in map(entries.__getitem__, sorted(ranked[:top]))
    ]
    header = ["meaning" if width > 1 else "value", *_HEADER] if rows else []
    hidden = ranked[len(rows) :]
    note = f"And {len(hidden):,} more, {sum(entries[i].reliable for i in hidden):,} reliable."
    return Table(title, header, rows, "llrrrl", note if hidden else "")


def _meaning(entry: Entry, width: int) -> str:
    """Values need no names where they are of all the table's `width` attributes."""
    return (
        ", ".join(entry.meaning.values()) if len(entry.meaning) == width else gloss(entry.meaning)
    )


def _habits(attribute: Attribute) -> str:
    present, unsaid = sum(attribute.values.values()), sum(attribute.unsaid.values())
    silent = [v for v, count in attribute.unsaid.items() if count > attribute.values[v] / 2]
    notes = []
    if 0 < len(silent) <= min(5, len(attribute.values) - 1):
        notes.append(f"Usually unsaid: {', '.join(silent)}.")
    elif unsaid:
        notes.append(f"Unsaid in {percent(unsaid / present)} of messages.")
    if attribute.again:
        notes.append(f"Said again {attribute.again:,} times.")
    return " ".join(notes)
