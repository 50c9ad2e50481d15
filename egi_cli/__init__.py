"""Find the grammar of a language that neural agents invented.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.

>>> import egi_cli as egi
>>> corpus = egi.Corpus.from_messages(["a b", "c b", "a b d", "c b d"])
>>> print(egi.parse_ccl(corpus).to_nltk()[2])
(X (X a b) d)
"""

__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    from importlib import import_module

    homes = _homes()
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(homes[name]), name)
    return value


def __dir__() -> list[str]:
    return [*_homes(), "__version__"]


def _homes() -> dict[str, str]:
    """The module of each public name, from the stub that type checkers read."""
    import ast
    from pathlib import Path

    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
    imports = (line for line in stub.body if isinstance(line, ast.ImportFrom))
    return {alias.name: str(line.module) for line in imports for alias in line.names}
