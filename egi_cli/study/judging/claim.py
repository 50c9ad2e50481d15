"""One thing that a study says about a language, in all the forms in which it is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from egi_cli.formats.tables import Table
from egi_cli.study.figures import Bar


class Chart(NamedTuple):
    name: str  # of its files
    bars: Sequence[Bar]
    axis: str
    caption: str


@dataclass(frozen=True)
class Claim:
    """The records, the terminal and the report show any claim without knowing which it is."""

    title: str = ""
    """Of its part of the report."""
    sentence: str = ""
    """For the headline."""
    caveats: Sequence[str] = ()
    """What a reader must know before quoting the headline."""
    figures: Mapping[str, Any] = field(default_factory=dict)
    """Keys of `summary.json`."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """Columns of `results.csv`, in the language's own rows."""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    brief: bool = True
    """Whether the terminal shows its tables too."""
