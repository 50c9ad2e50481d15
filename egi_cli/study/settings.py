"""What a study is asked to do."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class StudySettings:
    """The choices that results depend on; the options of `egi analyze` by the same names."""

    parser: Literal["ccl", "diora"] = "ccl"
    search: Literal["best", "paper"] = "best"
    replicates: int = 5
    fraction: float = 0.9
    cap: int | None = None
    refine: bool = False
    segment: bool = False
    seed: int = 0
    effort: float = 1.0
