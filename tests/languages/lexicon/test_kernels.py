"""Each fast routine against a slow, obvious one."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import hypergeom

from benchmarks import planted
from benchmarks.planted import cells, plant
from egi_cli import lexicon
from egi_cli.core.corpus import Corpus
from egi_cli.formats.glosses import glosses
from egi_cli.languages.lexicon import training
from egi_cli.languages.lexicon.evidence import _log_tail
from egi_cli.languages.lexicon.kernels import lattice, reading
from egi_cli.languages.lexicon.kernels.alignment import _list_arcs, _list_novelties, lend
from egi_cli.languages.lexicon.pairs import number_pairs
from egi_cli.languages.lexicon.reading import _reader, entry_values, read_messages


@pytest.mark.parametrize("seed", range(3))
def test_the_lattice_sums_over_all_alignments(seed):
    rng = np.random.default_rng(seed)
    corpus = Corpus.from_messages(rng.integers(3, size=(30, 4)))
    pairs = number_pairs(
        corpus, (rng.integers(2, size=(30, 3)) + 2 * np.arange(3)).astype(np.int32)
    )
    lesson = training._Lesson(pairs, np.ones(30, int), np.arange(30), 30)
    search = training._Search(lesson, training.Start(unsaid=0.1, again=0.2))
    entries, (found, scores) = search._entries, search._seeds[0]
    lend(entries, found, scores)
    plan = search._plan(0.0, 1.0)._replace(later=np.array([2, 0, 0]))
    habits, seeds = plan.habits, dict(zip(map(tuple, found.tolist()), scores, strict=True))
    habits.place[:] = rng.uniform(0.2, 1, habits.place.shape)
    senses = pairs.senses[: pairs.sense_offsets[1]].tolist()

    def total(at, said):
        if at == 4:
            return 0.1 ** (3 - said.bit_count())
        result = habits.stray[corpus.tokens[at]] * total(at + 1, said)
        for end, sense in product(range(at + 1, 5), senses):
            mask, lead = int(pairs.masks[sense]), pairs.leads[sense]
            rate = seeds.get((pairs.forms[at, end - at - 1], sense), 0) / lesson.occasions[sense]
            weight = min(1, rate) * pairs.rarity[corpus.tokens[at:end]].prod()
            if said & mask:
                weight *= 0.2 * (said & mask == mask)
            else:
                novel = habits.novel[mask.bit_count() - 1, 0] / lesson.occasions[sense]
                weight += novel * habits.length[end - at - 1]
                weight *= lattice.DISORDER if lead == 0 and said & 2 else 1
            if weight:
                result += weight * habits.place[at, lead] * total(end, said | mask)
        return result

    options, graph = lesson.space
    _list_novelties(pairs, entries, plan, 0, 1.0, options, np.zeros_like(habits.novel))
    _list_arcs(pairs, entries, plan, 0, 1.0, options)
    with np.errstate(over="ignore"):  # hashing
        scaled = lattice.build(pairs, 0, habits, plan.later, options, 1e-200, 0.0, graph)
    whole = habits.novel[-1, 0] / lesson.occasions[senses[-1]]
    assert scaled / options.scale[0, 4] == pytest.approx(total(0, 0) + whole)


def test_translation_takes_the_best_of_all_readings(monkeypatch):
    monkeypatch.setattr("egi_cli.languages.lexicon.reading._USES_TO_MEND", 10**9)
    found = lexicon(*plant(planted.untrained, 300, (3, 3, 3), noise=0.1, seed=1))
    reader, values = _reader(found), entry_values(found)
    reader.again[:] = -np.inf  # repeats make the search inexact
    monkeypatch.setattr("egi_cli.languages.lexicon.reading._reader", lambda lexicon: reader)
    assert set(reader.kind) == {reading.EXACT}
    scores, symbols = dict(zip(reader.entry, reader.score, strict=True)), list(found.strays)

    def readings(message, at=0, said=0):
        if at == len(message):
            yield sum(reader.unread[a] for a in range(3) if not said >> a & 1), []
            return
        for score, used in readings(message, at + 1, said):
            yield score + reader.stray[symbols.index(message[at])], used
        for i, entry in enumerate(found.entries):
            if message[at : at + len(entry.form)] == entry.form and not said & reader.masks[i]:
                place = reader.place[min(at, len(reader.place) - 1), reader.leads[i]]
                gain = scores[i] + min(place, reader.elsewhere[i] * (at != entry.position))
                gain += reader.disorder * bool(said & reader.later[reader.leads[i]])
                for score, used in readings(message, at + len(entry.form), said | reader.masks[i]):
                    yield score + gain, [i, *used]

    corpus = plant(planted.untrained, 300, (3, 3, 3), noise=0.3, seed=1).corpus.take(np.arange(20))
    read = read_messages(found, corpus)
    for row, message in enumerate(corpus):
        every = list(readings(message))
        best = max(score for score, _ in every)
        chosen = read.entries[read.rows == row].tolist()
        assert chosen in [used for score, used in every if score > best - 1e-9]
        said = values[chosen].max(axis=0, initial=-1)
        assert (read.values[row] == said)[said >= 0].all()


def test_the_counts_are_those_of_the_glosses():
    language = plant(planted.with_repeats, 200, (3, 3, 3), seed=2)
    found, table = lexicon(*language), cells(language.meanings)
    uses = Counter(piece for row in glosses(found) for piece in row)
    for entry in found.entries:
        ((name, value),) = entry.meaning.items()
        assert entry.count == uses[" ".join(entry.form), f"{name}={value}"]
        assert entry.occasions == (table[:, int(name[1])] == value).sum()
    assert sum(a.again for a in found.attributes) == uses.total() - 600 > 0
    assert [a.after for a in found.attributes] == [{}, {"a0": 200}, {"a0": 200, "a1": 200}]


def test_the_tail_is_bounded_closely():
    forms, senses, both = np.array([[4, 4, 4], [30, 20, 15], [50, 50, 33], [60, 70, 30]]).T
    bound = np.exp(_log_tail(np.log(np.arange(101).clip(1)).cumsum(), forms, senses, both))
    exact = hypergeom.sf(both - 1, 100, senses, forms)
    assert bound == pytest.approx(exact, rel=0.05)
    assert (bound >= exact * (1 - 1e-9)).all()
