"""A seed gives the same result whichever vector instructions NumPy sorts and takes logs with."""

from pathlib import Path

import numpy as np
import pytest

GAME = Path(__file__).parents[2] / "data" / "game-V13L5"
EXTENSIONS = " ".join(np.show_config(mode="dicts")["SIMD Extensions"].get("found", []))


@pytest.mark.skipif(not EXTENSIONS, reason="NumPy has no optional instructions to use here")
@pytest.mark.parametrize(
    "command",
    [
        "baseline shuffled m.txt",
        "baseline positional m.txt",
        "baseline markov m.txt",
        "lexicon m.txt m.csv",
    ],
)
def test_vector_instructions_break_no_ties(sh, command):
    sh(f"head -3000 '{GAME}.txt' > m.txt; head -3001 '{GAME}.meanings.csv' > m.csv")
    plain = sh(f"NPY_DISABLE_CPU_FEATURES='{EXTENSIONS}' egi {command}").stdout
    assert plain
    assert sh(f"egi {command}").stdout == plain
