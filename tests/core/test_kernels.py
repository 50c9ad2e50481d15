"""The cache of compiled kernels, on a toy package in fresh processes."""

import pytest

CALLEE = """
from egi_cli.core.kernels import subkernel

@subkernel
def step(x):
    return x + {step}
"""
CALLER = """
import sys
from callee import step
from egi_cli.core.kernels import kernel

@kernel
def twice(x):
    return step(step(x))

print(twice(eval(sys.argv[1])), sum(twice.stats.cache_hits.values()))
"""
RUN = "NUMBA_CACHE_DIR=cache python -B caller.py"


@pytest.fixture(autouse=True)
def toy(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(step=1))
    (tmp_path / "caller.py").write_text(CALLER)


def test_a_second_process_loads_and_an_edited_callee_recompiles(sh, tmp_path):
    assert sh(f"{RUN} 0; {RUN} 0").stdout == "2 0\n2 1\n"
    (tmp_path / "callee.py").write_text(CALLEE.format(step=5))
    assert sh(f"{RUN} 0").stdout == "10 0\n"
    assert len(list(tmp_path.glob("cache/*/*.nbc"))) == 1


def test_first_runs_at_once_do_not_mix_up_their_entries(sh):
    sh(f"{RUN} 1 & {RUN} 0.5 & {RUN} 1 & wait")
    assert sh(f"{RUN} 1; {RUN} 0.5").stdout == "3 1\n2.5 1\n"


def test_runs_with_nowhere_to_keep_a_cache(sh):
    nowhere = "XDG_CACHE_HOME=caller.py/x NUMBA_CACHE_DIR=caller.py/x HOME=caller.py"
    assert sh(f"touch __pycache__; {nowhere} python -B caller.py 0").stdout == "2 0\n"


def test_a_damaged_entry_is_compiled_again(sh):
    sh(f"{RUN} 0; truncate -s 100 cache/*/*.nbc")
    assert sh(f"{RUN} 0; {RUN} 0").stdout == "2 0\n2 1\n"
