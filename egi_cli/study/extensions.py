"""The optional parts of a study: a refined grammar, a grammar over words, and meanings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from egi_cli.core.meanings import Meanings
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.formats.inventory import split_word, write_inventory
from egi_cli.formats.tables import Table, number, percent
from egi_cli.study.runs import Messages, Run, Sample
from egi_cli.study.steps import Word
from egi_cli.study.trials import Workers, cheapest, distinct_runs, try_all_trees
from egi_cli.study.wording import TREES

MEANINGS_FILE = "meanings.csv"
_WORDS_SHOWN, _FINDINGS_SHOWN = 12, 2


@dataclass
class Extensions:
    """What the optional parts add to the results, to the report and to the summary."""

    runs: list[Run] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    other_steps: list[Path] = field(default_factory=list)  # files that no run lists
    refined: Run | None = None


def extend(
    sample: Sample, best: Run, everything: Messages, meanings: Meanings | None, workers: Workers
) -> Extensions:
    """Do the parts that were asked for, starting from the language's cheapest grammar."""
    found = Extensions()
    if sample.settings.refine:
        jobs = {"refine": lambda: _refine(sample, best, found)}
        workers.do(f"{sample.name}: refining", (0.95, 0.97), jobs)
    if sample.settings.segment:
        _segment(sample, best, workers, found)
    if meanings:
        jobs = {"interpret": lambda: _interpret(sample, best, everything, meanings, found)}
        workers.do(f"{sample.name}: meanings", (0.99, 1), jobs)
    return found


def _refine(sample: Sample, best: Run, found: Extensions) -> None:
    from egi_cli.induction.refine import refine

    def build(target: Path) -> None:
        write_grammar(refine(read_grammar(best.file), sample.induction.corpus, seed=seed), target)

    seed, file = sample.settings.seed, best.file.with_name("refined.pcfg")
    sample.cache.make(["refine", best.file, sample.induction.file, "--seed", seed], file, build)
    found.refined = sample.evaluate(best.trees, file)
    found.runs.append(found.refined)
    found.summary["refined"] = found.refined.measures
    rows = [
        [
            label,
            number(run.measures["held_out_backed_off_bits"], 2),
            percent(run.measures["held_out_coverage"]),
            percent(run.measures["overgeneration"]),
            number(run.measures["rules"]),
        ]
        for label, run in (("cheapest", best), ("refined", found.refined))
    ]
    header = ["grammar", "held-out bits", "coverage", "overgeneration", "rules"]
    note = "Refining smooths a grammar until it parses every message, so judge it by its bits."
    found.tables.append(Table("A grammar refined to predict", header, rows, note=note))


def _segment(sample: Sample, best: Run, workers: Workers, found: Extensions) -> None:
    from egi_cli.languages.segmentation import segment

    folder, seed = sample.induction.file.parent / "words", sample.settings.seed
    words, model = segment(sample.induction.corpus, seed=seed), folder / "inventory.txt"
    induction = Messages.write(words.corpus, folder / sample.induction.file.name)
    write_inventory(words.inventory, model)
    command: list[Word] = ["segment", sample.induction.file, "--seed", seed, "--model-out", model]
    sample.cache.note([*command, "-o", induction.file], induction.file)
    found.other_steps.append(induction.file)
    found.summary["words"] = {"inventory": len(words.words), "bits_per_message": best.score}
    if not words.inventory_bits:
        note = "No string of symbols recurs enough to pay for itself as a word."
        found.tables.append(Table("Words", [], [], note=note))
        return

    held_out = None
    if sample.held_out:
        joined = segment(sample.held_out.corpus, inventory=words.inventory).corpus
        held_out = Messages.write(joined, folder / sample.held_out.file.name)
        command = ["segment", sample.held_out.file, "--model", model, "-o", held_out.file]
        sample.cache.note(command, held_out.file)
        found.other_steps.append(held_out.file)
    spelt = Sample(f"{sample.name}/words", sample.cache, sample.settings, induction, held_out)
    trial = {
        trees: run._replace(inventory_bits=words.inventory_bits)
        for trees, run in try_all_trees([spelt], workers, (0.97, 0.99))[spelt].items()
    }
    found.runs += distinct_runs(trial)
    run = cheapest(trial)
    found.summary["words"]["bits_per_message"] = run.score
    compounds = [word for word in words.words if len(split_word(word)) > 1]
    length = len(sample.induction.corpus.tokens) / len(words.corpus.tokens)
    rows = [
        ["inventory", f"{len(words.words):,} words, {length:.2f} symbols long on average"],
        ["commonest joined", ", ".join(compounds[:_WORDS_SHOWN])],
        ["bits a message", f"{run.score:.2f} over words, {best.score:.2f} over symbols"],
        ["cheapest trees", TREES[run.trees]],
        ["coverage", f"{percent(run.measures['held_out_coverage'])} of held-out messages"],
    ]
    note = "The cost over words includes spelling them, so the two figures can be compared."
    found.tables.append(Table("Words", [], rows, "ll", note))


def _interpret(
    sample: Sample, best: Run, everything: Messages, meanings: Meanings, found: Extensions
) -> None:
    from egi_cli.measures.interpretation import interpret

    seed, table = sample.settings.seed, everything.file.with_name(MEANINGS_FILE)
    result = interpret(read_grammar(best.file), everything.corpus, meanings, seed=seed)
    sample.cache.note(["interpret", best.file, everything.file, table, "--seed", seed], table)
    found.other_steps.append(table)
    strongest = result.strongest(_FINDINGS_SHOWN)
    scores = {"topsim": result.topsim, "posdis": result.posdis, "bosdis": result.bosdis}
    kept = ("attribute", "kind", "part", "bits", "share", "p")
    findings = [{key: getattr(finding, key) for key in kept} for finding in strongest]
    found.summary["meanings"] = {**scores, "findings": findings}
    rows = [
        [
            finding.attribute,
            finding.part,
            number(finding.bits, 2),
            percent(finding.share),
            "; ".join(f"{e.string} → {e.value}" for e in finding.examples[:2]),
        ]
        for finding in strongest
    ]
    explanation = (
        "Bits are mutual information beyond chance, and share is of the attribute’s entropy."
        if rows
        else "No part of the grammar says more about an attribute than it would by chance."
    )
    note = (
        f"{explanation} Topographic similarity {number(result.topsim, 3)}, positional"
        f" disentanglement {number(result.posdis, 3)}, bag-of-symbols {number(result.bosdis, 3)}."
    )
    header = ["attribute", "part", "bits", "share", "examples"] if rows else []
    found.tables.append(Table("What the parts mean", header, rows, "llrrl", note))
