"""A row of `egi evaluate`, laid out for someone who has not read the paper."""

from collections.abc import Sequence

from egi_cli.core.classes import overlap_heavily
from egi_cli.formats.results import Row
from egi_cli.formats.tables import MISSING, Table, number, percent

_MOST_CLASSES = 10
_MOST_SYMBOLS = 16
_MOST_DEPTHS = 12
_BAR = 30


def evaluation_tables(row: Row) -> list[Table]:
    tables = [_size(row), _fit(row), _overgeneration(row), _structure(row)]
    if row["word_classes"]:
        tables.append(_word_classes(row["word_classes"], row["terminals"]))
    if row["depths"]:
        tables.append(_depths(row["depths"]))
    return [*tables, Table("Signature", [], [], note=row["signature"])]


def _size(row: Row) -> Table:
    lines = [
        ["Rules", number(row["rules"])],
        ["Labels", number(row["nonterminals"])],
        ["  of which preterminals, which give one symbol", number(row["preterminals"])],
        ["Symbols", number(row["terminals"])],
        ["Bits to write the grammar down (GDL)", number(row["gdl"])],
        ["  to list the induction messages instead", number(row["enumeration_gdl"])],
        ["Bits for the grammar and those messages (total DL)", number(row["total_dl"])],
    ]
    return Table(f"Size of {row['name']}" if row["name"] else "Size", [], lines)


def _fit(row: Row) -> Table:
    sets = ["induction", "held_out"] if row["held_out_messages"] else ["induction"]
    lines = [
        ["Messages", *(number(row[f"{s}_messages"]) for s in sets)],
        ["Parsed (coverage)", *(percent(row[f"{s}_coverage"]) for s in sets)],
        ["Bits a parsed message, best parse (DDL)", *(number(row[f"{s}_ddl"], 2) for s in sets)],
        ["  summed over all parses", *(number(row[f"{s}_bits"], 2) for s in sets)],
        ["Summed DDL over GDL", *(number(row[f"{s}_ddl_to_gdl"], 2) for s in sets)],
    ]
    note = "Add --held-out to see whether it generalises to new messages."
    if row["held_out_messages"]:
        backed_off = number(row["held_out_backed_off_bits"], 2)
        lines.append(["Bits a message, parsed or not (backed off)", MISSING, backed_off])
        note = "Fewer bits is better. Compare models by the last row."
        if seen := row.get("held_out_seen"):
            lines.insert(1, ["  of which also in the induction set", MISSING, number(seen)])
    return Table("Fit", ["", *(s.replace("_", " ") for s in sets)], lines, note=note)


def _overgeneration(row: Row) -> Table:
    if row["overgeneration"] is None:
        reason = "every message of these lengths is in the language"
        if "|samples:0|" in row["signature"]:
            reason = "--samples is 0"
        return Table("Overgeneration", [], [], note=f"Not measured: {reason}.")
    tried = f"Parsed of {number(row['overgeneration_samples'])} random messages from outside"
    interval = f"{percent(row['overgeneration_low'])} to {percent(row['overgeneration_high'])}"
    lines = [[f"{tried} the language", percent(row["overgeneration"])], ["95% interval", interval]]
    return Table("Overgeneration", [], lines)


def _structure(row: Row) -> Table:
    lines = [
        ["Rules with their own label as a child (recursive)", number(row["recursive_rules"])],
        ["Symbols per preterminal", number(row["terminals_per_preterminal"], 1)],
        ["Preterminals per symbol", number(row["preterminals_per_terminal"], 1)],
        ["Groups: right sides made of preterminals", number(row["preterminal_groups"])],
        ["Labels that make groups", number(row["group_generators"])],
        ["Groups per such label", number(row["groups_per_generator"], 1)],
    ]
    return Table("Structure", [], lines)


def _word_classes(classes: Sequence[Sequence[str]], alphabet: int) -> Table:
    sizes = list(map(len, classes))
    if overlap_heavily(sizes, alphabet):
        note = (
            f"{len(classes):,} classes overlap, with {sum(sizes) / len(sizes):.1f} symbols each on"
            " average. `egi draw` shows them in their rules, and --format json lists them."
        )
        return Table("Word classes", [], [], note=note)
    lines = []
    for symbols in sorted(classes, key=len, reverse=True)[:_MOST_CLASSES]:
        rest = f" … ({len(symbols):,} in all)" if len(symbols) > _MOST_SYMBOLS else ""
        lines.append([" ".join(symbols[:_MOST_SYMBOLS]) + rest])
    hidden = len(classes) - len(lines)
    note = f"… and {hidden:,} more; --format json lists them all." if hidden else ""
    return Table("Word classes: symbols that can stand in for each other", [], lines, note=note)


def _depths(histogram: dict[str, int]) -> Table:
    """A bar for each depth, or for each range of depths when there are many."""
    depths = sorted(map(int, histogram))
    step = -(-(depths[-1] - depths[0] + 1) // _MOST_DEPTHS)
    bars = {}
    for low in range(depths[0], depths[-1] + 1, step):
        name = f"{low}–{low + step - 1}" if step > 1 else str(low)
        bars[name] = sum(histogram.get(str(depth), 0) for depth in range(low, low + step))
    tallest = max(bars.values())
    lines = [[name, number(n), "█" * round(_BAR * n / tallest)] for name, n in bars.items()]
    return Table("Depth of held-out parses (a flat tree has depth 1)", [], lines, align="rrl")
