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
HOST = """
import os, numba
def settings():
    return dict(os.environ), {k: v for k, v in vars(numba.config).items() if k.isupper()}

@numba.njit(cache=True)
def own():
    return 1

own()
before = settings()
import caller
assert settings() == before
print(sum(own.stats.cache_hits.values()))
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


def test_no_two_machine_codes_share_an_index(sh, tmp_path):
    """Only a shared index can be raced for, so this holds however the processes interleave."""
    sh(f"{RUN} 1; {RUN} 0.5; NUMBA_CPU_NAME=generic {RUN} 1")
    assert sh(f"NUMBA_BOUNDSCHECK=0 {RUN} 2j; NUMBA_BOUNDSCHECK=1 {RUN} 2j").stdout.endswith(" 0\n")
    indexes, codes = (list(tmp_path.glob(f"cache/*/*.{end}")) for end in ("nbi", "nbc"))
    assert len(indexes) == len(codes) == 5


def test_an_edit_under_a_running_program_does_not_leave_its_old_code_behind(sh, tmp_path):
    (tmp_path / "edited").write_text(CALLEE.format(step=5))
    assert sh(f'{RUN} \'__import__("os").rename("edited", "callee.py") or 0\'').stdout == "2 0\n"
    assert sh(f"{RUN} 0").stdout == "10 0\n"


def test_a_host_program_keeps_its_own_settings_and_cache(sh, tmp_path):
    (tmp_path / "host.py").write_text(HOST)
    run = "NUMBA_CACHE_DIR=cache python -B host.py 0"
    assert sh(run).stdout == "2 0\n0\n"
    (tmp_path / "callee.py").write_text(CALLEE.format(step=5))
    assert sh(run).stdout == "10 0\n1\n"


def test_kernels_are_plain_python_when_numba_is_switched_off(sh, tmp_path):
    (tmp_path / "caller.py").write_text(CALLER.replace("sum(twice.stats.cache_hits.values())", ""))
    assert sh(f"NUMBA_DISABLE_JIT=1 {RUN} 0").stdout == "2\n"


def test_runs_with_nowhere_to_keep_a_cache(sh):
    nowhere = "XDG_CACHE_HOME=caller.py/x NUMBA_CACHE_DIR=caller.py/x HOME=caller.py"
    assert sh(f"touch __pycache__; {nowhere} python -B caller.py 0").stdout == "2 0\n"


@pytest.mark.parametrize(("kind", "size"), [("nbc", 100), ("nbi", 0)])
def test_a_damaged_entry_is_compiled_again(sh, kind, size):
    sh(f"{RUN} 0; truncate -s {size} cache/*/*.{kind}")
    assert sh(f"{RUN} 0; {RUN} 0").stdout == "2 0\n2 1\n"


def test_a_full_disk_costs_only_the_cache(sh, tmp_path):
    assert sh(f"ulimit -f 2; {RUN} 0").stdout == "2 0\n"
    assert not list(tmp_path.glob("cache/*/*.nbc"))
