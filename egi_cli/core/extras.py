"""The optional packages of the `neural` extra."""

from importlib.util import find_spec

from egi_cli.core.errors import EgiError


def require(package: str, job: str = "this") -> None:
    """Raise an error with the install line unless the package is there."""
    if find_spec(package) is None:
        raise EgiError(f"{job} needs {package}; in a clone of egi, run: pip install '.[neural]'")
