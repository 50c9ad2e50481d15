"""The optional parts of a study: a refined grammar, a grammar over words, and the user's trees."""

from pathlib import Path
from typing import NamedTuple

from egi_cli.chart import ChartParser
from egi_cli.core.grammar import Grammar
from egi_cli.core.treebank import Treebank
from egi_cli.formats.grammar import read_grammar, write_grammar
from egi_cli.formats.inventory import Inventory, split_word, write_inventory
from egi_cli.formats.tables import Table, number, percent
from egi_cli.measures.brackets import compare
from egi_cli.study.judging.claim import Claim
from egi_cli.study.running.ladder import Pool, cheapest, distinct_runs, try_all_trees
from egi_cli.study.running.methods import METHODS, Run, measure, run_method
from egi_cli.study.running.samples import Messages, Sample
from egi_cli.study.running.steps import Word

_WORDS_SHOWN = 12


class Extra(NamedTuple):
    claim: Claim
    runs: list[Run]


class Words(NamedTuple):
    """The words of a language, and the cheapest grammar over them."""

    inventory: Inventory
    grammar: Grammar


def refined(sample: Sample, best: Run) -> Extra:
    from egi_cli.induction.refine import refine

    def build(target: Path) -> None:
        write_grammar(refine(read_grammar(best.file), sample.induction.corpus, seed=seed), target)

    seed, file = sample.settings.seed, sample.file("refined.pcfg")
    sample.cache.make(["refine", best.file, sample.induction.file, "--seed", seed], file, build)
    result = measure(best.method, sample, (file,))
    rows = [
        [
            label,
            number(run.measures["held_out_backed_off_bits"], 2),
            percent(run.measures["held_out_coverage"]),
            percent(run.measures["overgeneration"]),
            number(run.measures["rules"]),
        ]
        for label, run in ((f"{METHODS[best.method].title} trees", best), ("refined", result))
    ]
    title = "A grammar refined to predict"
    header = ["grammar", "held-out bits", "coverage", "overgeneration", "rules"]
    note = "Refining smooths a grammar until it parses every message, so judge it by its bits."
    table = Table(title, header, rows, note=note)
    return Extra(Claim(title, figures={"refined": result.measures}, tables=[table]), [result])


def segmented(sample: Sample, best: Run, pool: Pool) -> tuple[Extra, Words | None]:
    from egi_cli.languages.segmentation import segment

    folder, seed = sample.file("words"), sample.settings.seed
    words, model = segment(sample.induction.corpus, seed=seed), folder / "inventory.txt"
    induction = Messages.write(words.corpus, folder / sample.induction.file.name)
    write_inventory(words.inventory, model)
    command: list[Word] = ["segment", sample.induction.file, "--seed", seed, "--model-out", model]
    sample.cache.note([*command, "-o", induction.file], induction.file)
    figures = {"inventory": len(words.words), "bits_per_message": best.score}
    if words.corpus == sample.induction.corpus:
        note = "No string of symbols recurs enough to pay for itself as a word."
        table = Table("Words", [], [], note=note)
        return Extra(Claim("Words", figures={"words": figures}, tables=[table]), []), None

    held_out = None
    if sample.held_out:
        joined = segment(sample.held_out.corpus, inventory=words.inventory).corpus
        held_out = Messages.write(joined, folder / sample.held_out.file.name)
        command = ["segment", sample.held_out.file, "--model", model, "-o", held_out.file]
        sample.cache.note(command, held_out.file)
    spelt = Sample(f"{sample.name}/words", sample.cache, sample.settings, induction, held_out)
    trial = {
        trees: run._replace(inventory_bits=words.inventory_bits)
        for trees, run in try_all_trees([spelt], pool)[spelt].items()
    }
    run = cheapest(trial)
    figures["bits_per_message"] = run.score
    compounds = [word for word in words.words if len(split_word(word)) > 1]
    length = len(sample.induction.corpus.tokens) / len(words.corpus.tokens)
    rows = [
        ["inventory", f"{len(words.words):,} words, {length:.2f} symbols long on average"],
        ["commonest joined", ", ".join(compounds[:_WORDS_SHOWN])],
        ["bits a message", f"{run.score:.2f} over words, {best.score:.2f} over symbols"],
        ["cheapest trees", METHODS[run.method].title],
        ["coverage", f"{percent(run.measures['held_out_coverage'])} of held-out messages"],
    ]
    note = "The cost over words includes spelling them, so the two figures can be compared."
    claim = Claim(
        "Words", figures={"words": figures}, tables=[Table("Words", [], rows, "ll", note)]
    )
    return Extra(claim, distinct_runs(trial)), Words(words.inventory, read_grammar(run.file))


def given_trees(sample: Sample, trees: Treebank, induced: Run) -> Extra:
    """How far the verdict's grammar agrees with the user's trees, and what those cost."""
    parses = ChartParser(read_grammar(induced.file)).best_parses(trees.corpus)
    agreement = compare(trees, parses, keep_punctuation=True)
    whole = len(trees) == len(sample.induction.corpus)
    runs = [run_method("given", sample)] if whole else []
    figures = {
        "messages": len(trees),
        "bits_per_message": runs[0].score if whole else None,
        **{key: value for key, value in agreement.items() if key in ("precision", "recall", "f1")},
    }
    cost = f"{runs[0].score:.2f}, against {induced.score:.2f} for the grammar" if whole else None
    rows = [
        ["messages", f"{len(trees):,} of the {len(sample.induction.corpus):,} searched have one"],
        ["bits a message", cost or "not measured, as some messages have no tree"],
        ["bracket F1", f"{percent(agreement['f1'])} with the grammar’s best parses"],
    ]
    note = "The search also started from these trees. Their bits are with labels from label-bmm."
    table = Table("Your trees", [], rows, "ll", note)
    return Extra(Claim("Your trees", figures={"given_trees": figures}, tables=[table]), runs)
