"""What the readers of both storage formats deliver."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from mdp_expert_selector.errors import require

STRING = "std_msgs/msg/String"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class Contents:
    """Counts for all topics, but the messages of String topics only: the record is one of those."""

    counts: Counter[str] = field(default_factory=Counter)
    strings: list[tuple[str, bytes]] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)


class DamagedError(Exception):
    """A file cannot be read past some point. All before it has been delivered."""


def decompress(compression: str, data: bytes) -> bytes:
    """As much as can be had of data that may be cut short."""
    if compression not in ("zstd", "lz4"):
        raise DamagedError(f"the compression {compression!r} is unknown")
    require("zstandard" if compression == "zstd" else "lz4", "bags")
    try:
        if compression == "lz4":
            import lz4.frame

            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data))
        import zstandard

        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    except Exception as error:  # each library has its own
        raise DamagedError(f"{compression} data is damaged") from error
