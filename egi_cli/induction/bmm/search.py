import numpy as np
from egi_cli.induction.bmm.merging import find_merges
from egi_cli.induction.bmm.rules import read_rules


def merge(forest, rules=None, **options):
    rules = rules or read_rules(forest)
    merges = find_merges(rules, **options)
    return forest.with_labels(merges.survivors(len(rules.label_counts))[forest.labels])


def search_paper(shapes, progress):
    return merge(shapes.forest, published=True, progress=progress)


def search_best(shapes, corpus, seed, progress):
    f = shapes.forest
    plain = np.where(f.labels == 0, 0, shapes.widths)
    found = [merge(f), merge(f.with_labels(plain))]
    return min(found, key=lambda f: (r := read_rules(f)).gdl() + r.ddl())
