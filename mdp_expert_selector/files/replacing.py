"""Replacing a file so that a failure or a power cut leaves the old one whole."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A draft to write text to. It takes the file's place only once it is complete."""
    is_stream = path.exists() and not path.is_file()  # such as /dev/stdout, which must stay
    target = path if is_stream else path.resolve()
    draft = target if is_stream else Path(f"{target}.draft")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
            if is_stream:
                return
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        if not is_stream and draft.is_file():
            draft.unlink()
        raise
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
