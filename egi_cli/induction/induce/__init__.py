"""Finding trees and labels together, for the lowest description length.

The `search` makes several `proposals`, each a counted grammar. A `climb` shortens one by `descent`
and by `kicks` out of local optima, and a `race` gives the most time to the best climbs.
"""

from egi_cli.induction.induce.inducing import Rivals, induce, induce_rivals

__all__ = ["Rivals", "induce", "induce_rivals"]
