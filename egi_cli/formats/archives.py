"""The zip archives that torch and NumPy save."""

import zipfile
from pathlib import Path
from typing import BinaryIO

from egi_cli.core.errors import EgiError


def verify_archive(archive: Path | BinaryIO, name: str) -> list[str]:
    """Check each member against its checksum, which torch does not; return the members' names."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            # torch can be told to leave all checksums at 0.
            failed = any(member.CRC for member in members) and opened.testzip()
    except Exception as error:  # damage surfaces as errors of zipfile, zlib, struct, codecs, …
        raise EgiError(f"{name}: this archive is damaged or cut short") from error
    if failed:
        raise EgiError(f"{name}: this archive is damaged: a checksum fails")
    return [member.filename for member in members]
