"""GPS from a Camera Motion Metadata track, as phones and 360° cameras write it."""

import struct
from collections.abc import Sequence

import numpy as np

from wayside.inputs.gps.track import Fix, Payload

POSITION, FULL_FIX = b"\0\0\5\0", b"\0\0\6\0"  # Two reserved bytes, and the type.
LAYOUTS = {POSITION: struct.Struct("<4x3d"), FULL_FIX: struct.Struct("<4xdi2d7f")}


def is_fix(data: bytes) -> bool:
    """The track's handler has no set name, so its packets are known by their type and size."""
    return data[:4] in LAYOUTS and len(data) == LAYOUTS[data[:4]].size


def read_fixes(payloads: Sequence[Payload]) -> list[Fix]:
    """The time in a full fix is not used: cameras disagree on whether it counts from 1970 or from 1980."""
    full, bare = [], []
    for start_s, _, data in (payload for payload in payloads if is_fix(payload.data)):
        values = LAYOUTS[data[:4]].unpack(data)
        if data[:4] == FULL_FIX:
            full.append(Fix(start_s, values[2], values[3], np.nan, values[1] >= 2))
        else:
            bare.append(Fix(start_s, values[0], values[1]))
    return full or bare
