"""The verdicts of `egi analyze` on the paper's 27 languages and on ours, as in docs/paper.md.

    python -m benchmarks.verdicts FOLDER

FOLDER keeps each language's two grammars, which a second run reuses, and gets verdicts.csv.
"""

import sys
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.calibration import in_processes, judge_syntax, print_table
from benchmarks.harness import ROOT, reference
from egi_cli.formats.meanings import read_meanings
from egi_cli.formats.messages import read_messages
from egi_cli.formats.results import write_results
from egi_cli.formats.tables import percent
from egi_cli.measures.independence import independent_bits
from egi_cli.study.judging.meaning import judge_meaning


def judge(folder: Path, file: Path) -> dict[str, Any]:
    corpus, name = read_messages(file), file.stem.removesuffix("_full")
    syntax, table = judge_syntax(corpus, folder / name), file.with_suffix(".meanings.csv")
    size = len(syntax.messages)
    return {
        "name": name,
        "messages": size,
        "distinct_messages": len(syntax.messages.distinct()),
        "independent_bits": independent_bits(syntax.messages) / size,
        "finite_state_bits": syntax.rival_bits / size,
        "bits": syntax.bits / size,
        "saving": syntax.saving,
        "needed": syntax.needed,
        "syntax": syntax.kind,
        "meaning": judge_meaning(corpus, read_meanings(table)).sentence if table.exists() else None,
    }


def main(folder: Path) -> None:
    names = [f"V{v}L{n}s{seed}" for n, v, seed in product((3, 5, 10), (6, 13, 27), range(3))]
    files = [reference(f"corpora/paper/{name}_full.txt") for name in names]
    files += [ROOT / "data" / f"game-{name}.txt" for name in ("V13L5", "V27L10")]
    rows = list(in_processes(partial(judge, folder), files))
    write_results(rows, folder / "verdicts.csv")
    header = ["Language", "Distinct", "Independent", "Finite-state", "Any shape", "Saves", "Needs"]
    lines = [
        [
            row["name"],
            f"{row['distinct_messages']:,}",
            *(f"{row[key]:.2f}" for key in ("independent_bits", "finite_state_bits", "bits")),
            percent(row["saving"]),
            percent(row["needed"]),
            f"`{row['syntax']}`",
        ]
        for row in rows
    ]
    print_table([*header, "`syntax`"], lines)
    print(*(f"{row['name']}: {row['meaning']}" for row in rows if row["meaning"]), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
