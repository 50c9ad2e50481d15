"""The optional packages of the `neural` extra."""

import re
from importlib.util import find_spec

from egi_cli.core.errors import EgiError

_OLDEST_TORCH = (2, 6)


def require(package: str, job: str = "this") -> None:
    """Raise an error with the install line unless the package is there."""
    if find_spec(package) is None:
        raise EgiError(f"{job} needs {package}; in a clone of egi, run: pip install '.[neural]'")


def require_torch(job: str = "this") -> None:
    """Import torch, and raise an error unless it is new enough to load files safely."""
    require("torch", job)
    import torch

    release = tuple(map(int, re.findall("[0-9]+", torch.__version__)[:2]))
    if release < _OLDEST_TORCH:
        raise EgiError(
            f"{job} needs a newer torch: {torch.__version__} is too old to load a file without"
            " running code in it; run: pip install --upgrade torch"
        )
