"""A bag as users have it: a folder or a file, split, compressed, or damaged.

The storage files are read directly. `metadata.yaml` is missing after a power cut, and adds nothing.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mdp_expert_selector.bags.mcap_reader import read_mcap
from mdp_expert_selector.bags.sqlite_file import read_sqlite
from mdp_expert_selector.bags.storage import Stored, Survey
from mdp_expert_selector.errors import InputError, require

STORAGE_FILE = re.compile(r"[^.].*\.(mcap|db3)(\.zstd?)?", re.IGNORECASE)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
LARGEST_TEXT = 2**28  # bytes; a bound on what one damaged or hostile message can unpack to


def read_texts(path: Path, survey: Survey) -> Iterator[Stored]:
    """The text of each `std_msgs/String`, in the order written, one at a time."""
    for file in storage_files(path):
        own = Survey(survey.counts)
        with tempfile.TemporaryDirectory() as scratch:
            plain = _unpack(file, Path(scratch), own) if _is_packed(file) else file
            for topic, data, is_suspect in _read_file(plain, Path(scratch), own):
                yield Stored(topic, _text_of(data), is_suspect)
        survey.damage += [f"{file.name}: {note}" for note in own.damage]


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


def _read_file(file: Path, scratch: Path, survey: Survey) -> Iterator[Stored]:
    if file.suffix.lower() == ".db3":
        return read_sqlite(file, scratch, survey)
    return read_mcap(file, survey)


def _text_of(data: bytes) -> bytes:
    """A serialized String is four bytes of preamble, its size, the text and a zero."""
    if data.startswith(ZSTD_MAGIC):
        require("zstandard")
        import zstandard

        try:
            data = zstandard.ZstdDecompressor().stream_reader(data).read(LARGEST_TEXT)
        except zstandard.ZstdError:
            return b""  # the record's numbers will show a gap
    size = int.from_bytes(data[4:8], "big" if data[1:2] == b"\0" else "little")
    return data[8 : 7 + size]


def _is_packed(file: Path) -> bool:
    return file.suffix.lower().startswith(".zst")


def _unpack(file: Path, scratch: Path, survey: Survey) -> Path:
    require("zstandard")
    import zstandard

    plain = scratch / file.stem
    with file.open("rb") as source, plain.open("wb") as target:
        try:  # in small reads, because the one that meets the damage yields nothing
            zstandard.ZstdDecompressor().copy_stream(source, target, read_size=4096)
        except zstandard.ZstdError as error:
            survey.damage.append(f"its packing is cut off or damaged ({error})")
    return plain
