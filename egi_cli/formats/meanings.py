"""Meanings: CSV with a header, a row per message and a column per attribute."""

import csv
import io

import numpy as np

from egi_cli.core.meanings import Meanings
from egi_cli.formats.files import FileName, write_text


def write_meanings(meanings: Meanings, target: FileName) -> None:
    columns = [
        np.array(values, dtype=object)[codes].tolist()
        for values, codes in zip(meanings.values, meanings.codes.T, strict=True)
    ]
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(meanings.attributes)
    writer.writerows(zip(*columns, strict=True))
    write_text([table.getvalue()], target)
