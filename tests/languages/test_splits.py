import pytest

from egi_cli.core.corpus import Corpus
from egi_cli.languages.splits import split

HUNDRED = Corpus.from_messages([[n % 100] for n in range(250)])


@pytest.mark.parametrize(("fraction", "size"), [(0.9, 90), (0.29, 29), (0.999, 99), (0.001, 1)])
def test_the_distinct_messages_are_parted(fraction, size):
    parts = split(HUNDRED, fraction=fraction)
    assert len(parts.induction) == size
    assert sorted([*parts.induction, *parts.held_out]) == sorted(set(HUNDRED))
    assert HUNDRED.take(parts.rows[0]) == parts.induction
    assert HUNDRED.take(parts.rows[1]) == parts.held_out


def test_the_seed_decides():
    assert split(HUNDRED, seed=1).held_out == split(HUNDRED, seed=1).held_out
    assert split(HUNDRED, seed=1).held_out != split(HUNDRED, seed=2).held_out


@pytest.mark.parametrize(("cap", "sizes"), [(40, (40, 10)), (1, (1, 1)), (500, (80, 20))])
def test_a_cap_bounds_both_sets(cap, sizes):
    parts = split(HUNDRED, fraction=0.8, cap=cap)
    assert (len(parts.induction), len(parts.held_out)) == sizes


def test_pools_follow_frequency_and_share_their_held_out_set():
    corpus = Corpus.from_messages([[n] for n in range(200) for _ in range(500 if n < 10 else 1)])
    pools = [split(corpus, pool=50, pool_seed=seed) for seed in range(3)]
    for pool in pools:
        assert pool.held_out == split(corpus).held_out
        assert len(set(pool.induction)) == len(pool.induction) < 20
        assert not set(pool.induction) & set(pool.held_out)
    assert len({tuple(pool.induction) for pool in pools}) > 1


def test_command_writes_both_files(sh, tmp_path):
    sh("seq 20 | egi split --out a/b")
    assert len((tmp_path / "a/b/induction.txt").read_text().split()) == 18
    assert len((tmp_path / "a/b/held-out.txt").read_text().split()) == 2


def test_command_refuses_one_message_and_its_own_output(sh, refusal, tmp_path):
    assert "two distinct" in refusal("egi split --out parts", "a\na\n")
    assert not (tmp_path / "parts").exists()
    sh("seq 20 | egi split --out parts")
    assert "overwritten" in refusal("egi split parts/induction.txt --out parts", status=2)
