"""The figures that the manual prints are the program's, and the README's are the manual's.

Figures that take minutes to measure are checked by the scripts of `benchmarks/`.
"""

import re
from pathlib import Path

import pytest

import egi_cli as egi
from egi_cli.core import limits
from egi_cli.study.judging.syntax import POWER

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text()


def table(name, heading):
    """The rows of the table whose header begins so, by their first cell."""
    lines = page(name).partition(f"\n| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    rows = ([cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in lines)
    assert lines, heading
    return {first: rest for first, *rest in rows}


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


@pytest.fixture(scope="module")
def game():
    files = (ROOT / f"data/game-V13L5.{suffix}" for suffix in ("txt", "meanings.csv"))
    return egi.read_messages(next(files)), egi.read_meanings(next(files))


def test_the_tutorials_measures(game):
    corpus, _ = game
    counts = f"These {len(corpus):,} lines hold {len(corpus.distinct()):,} distinct"
    assert counts in page("docs/tutorial.md")
    induction, held_out, _ = egi.split(corpus)
    grammar = egi.label_bmm(egi.parse_ccl(induction)).grammar
    row = egi.evaluate(grammar, induction, held_out=held_out)
    shown = [n for here, _ in table("docs/tutorial.md", "Look at").values() for n in numbers(here)]
    shares = [100 * row[key] for key in ("held_out_coverage", "overgeneration")]
    assert shown == pytest.approx([row["gdl"], row["enumeration_gdl"], *shares], rel=0.05)


def test_the_games_accuracies(game):
    found = egi.generalisation(*game)
    measured = {
        name: [f"{share:.0%}" for share in (unseen.chance, unseen.right, found.seen[name].right)]
        for name, unseen in found.unseen.items()
    }
    assert table("docs/meanings.md", "Attribute | Chance") == measured


def test_the_sizes_of_the_structured_languages():
    for length, shown in table("docs/analyze.md", "Messages | V6").items():
        languages = (egi.structured(vocabulary, int(length[1:])) for vocabulary in (6, 13, 27))
        assert shown == [f"{len(language.messages):,}" for language in languages]


def test_the_limits():
    names = "MESSAGES", "SYMBOLS", "LENGTH", "CHART_LENGTH", "DIORA_LENGTH"
    shown = [limit for (limit,) in table("docs/formats.md", "What | Limit").values()]
    assert shown == [f"{getattr(limits, f'MAX_{name}'):,}" for name in names]


def test_verdicts_and_the_readme_quote_the_published_power():
    rows = table("docs/analyze.md", "Messages | Hierarchy found where it is")
    found, alarms = ([numbers(row[column]) for row in rows.values()] for column in (0, 1))
    assert [f"{size:,}" for size in POWER] == list(rows)
    assert list(map(list, POWER.values())) == found
    found, alarms = (
        " of ".join(f"{sum(n):.0f}" for n in zip(*c, strict=True)) for c in (found, alarms)
    )
    assert f"in {found} languages that have it, and claims it for {alarms}" in page("README.md")


def test_the_summaries_of_recovery_follow_from_its_table():
    rows = [list(map(float, row)) for row in table("docs/methods.md", "Language | True").values()]
    close = sum(found <= 1.01 * true for true, found, _ in rows)
    assert f"for {close} of {len(rows)} languages" in page("README.md")
    f1 = sum(row[2] for row in rows) / len(rows)
    assert f"The mean bracket F1 is\n{f1:.2f}," in page("docs/methods.md")


def test_the_readmes_times_are_those_of_the_benchmarks():
    measured = numbers(page("docs/performance.md"))
    for ours, theirs in table("README.md", "Job").values():
        assert set(numbers(f"{ours} {theirs}")) <= set(measured)
