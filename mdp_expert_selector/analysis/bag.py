"""A bag as users have it: a folder or a file, split, compressed, or damaged.

The storage files are read directly. `metadata.yaml` is missing after a power cut, and adds nothing.
"""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from mdp_expert_selector.analysis.mcap_file import read_mcap
from mdp_expert_selector.analysis.sqlite_file import read_sqlite
from mdp_expert_selector.analysis.storage import Contents, DamagedError
from mdp_expert_selector.errors import InputError, require

STORAGE_FILE = re.compile(r"[^.].*\.(mcap|db3)(\.zstd?)?", re.IGNORECASE)


def read_bag(path: Path) -> Contents:
    contents = Contents()
    for file in storage_files(path):
        with tempfile.TemporaryDirectory() as scratch:
            try:
                plain = _unpack(file, Path(scratch)) if _is_packed(file) else file
                if plain.suffix.lower() == ".db3":
                    read_sqlite(plain, contents, Path(scratch))
                else:
                    read_mcap(plain, contents)
            except DamagedError as error:
                contents.damage.append(f"{file.name}: {error}")
    return contents


def storage_files(path: Path) -> list[Path]:
    """The files of a bag, in the order in which they were written."""
    if not path.exists():
        raise InputError(f"there is no bag at {path}")
    folder = path.parent if path.name == "metadata.yaml" else path
    found = folder.iterdir() if folder.is_dir() else [path]
    files = {file for file in found if STORAGE_FILE.fullmatch(file.name) and file.is_file()}
    if not files:
        inside = sorted({str(file.parent) for file in folder.glob("*/metadata.yaml")})
        hint = f" Did you mean {' or '.join(inside[:3])}?" if inside else ""
        raise InputError(f"{path} is no .mcap or .db3 file, nor a folder of them.{hint}")
    # A recorder stopped while packing leaves both the file and part of its packed copy.
    whole = [file for file in files if not (_is_packed(file) and file.with_suffix("") in files)]
    return sorted(whole, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def _is_packed(file: Path) -> bool:
    return file.suffix.lower().startswith(".zst")


def _unpack(file: Path, scratch: Path) -> Path:
    require("zstandard", "bags")
    import zstandard

    plain = scratch / file.stem
    with file.open("rb") as source, plain.open("wb") as target:
        try:  # in small reads, because the one that meets the damage yields nothing
            zstandard.ZstdDecompressor().copy_stream(source, target, read_size=4096)
        except zstandard.ZstdError:
            return plain  # its reader will say where it ends
    return plain
