"""Mutual information between one attribute and many sparse variables."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.kernels import kernel


class Variables(NamedTuple):
    """Each variable sorts some messages into cells; the messages left over form one more cell."""

    cells: Indices  # the cells of variable `v` are `cells[v]:cells[v + 1]`
    members: Indices  # the messages of cell `c` are `rows[members[c]:members[c + 1]]`
    rows: Ids


@kernel
def joint_sums(
    variables: Variables, values: Ids, totals: Indices, n_log_n: Floats, sums: Floats
) -> None:
    """For each variable, the sum of `n log n` over its table of cells by the attribute's values."""
    cells, members, rows = variables
    in_cell, in_any = np.zeros(len(totals), np.int64), np.zeros(len(totals), np.int64)
    seen, seen_in_any = np.empty(len(totals) + 1, np.int64), np.empty(len(totals) + 1, np.int64)
    untouched = 0.0  # the sum if all messages were left over
    for count in totals:
        untouched += n_log_n[count]
    for variable in range(len(sums)):
        total, all_kinds = untouched, 0
        for cell in range(cells[variable], cells[variable + 1]):
            kinds = 0
            for member in range(members[cell], members[cell + 1]):
                value = np.uint32(values[np.uint32(rows[np.uint64(member)])])
                seen[kinds] = value
                kinds += in_cell[value] == 0
                in_cell[value] += 1
            for kind in range(kinds):
                value = seen_in_any[all_kinds] = seen[kind]
                all_kinds += in_any[value] == 0
                total += n_log_n[in_cell[value]]
                in_any[value] += in_cell[value]
                in_cell[value] = 0
        for kind in range(all_kinds):
            value = seen_in_any[kind]
            total += n_log_n[totals[value] - in_any[value]] - n_log_n[totals[value]]
            in_any[value] = 0
        sums[variable] = total
