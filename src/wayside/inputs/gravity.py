"""Which way is down, by a GoPro's own sensors."""

from collections.abc import Sequence

import numpy as np

from wayside.core.arrays import Array, unit
from wayside.inputs.gps.gopro import streams
from wayside.inputs.gps.track import Payload

STEADY = np.cos(np.radians(3) / 2)  # A stabiliser that turns the picture further has parted it from the sensors.


def read_gravity(payloads: Sequence[Payload]) -> Array:
    """(N, 4): a time in the video, and the direction of gravity in the picture's axes: right, down and forward."""
    rows = []
    for payload in payloads:
        try:
            down = _down({key: stream for stream in streams(payload.data) for key in stream})
        except KeyError, IndexError, ValueError:
            continue
        if down is not None:
            rows.append(np.r_[payload.start_s + payload.duration_s / 2, down])
    return np.reshape(rows, (-1, 4))


def _down(holding: dict[bytes, dict[bytes, bytes]]) -> Array | None:
    """`holding` gives the stream that holds each key."""

    def mean(key: bytes, width: int) -> Array:
        rows = np.frombuffer(holding[key][key], ">i2").reshape(-1, width)
        return unit(rows.sum(0, dtype=float))

    if b"IORI" in holding and abs(mean(b"IORI", 4)[0]) < STEADY:
        return None
    if b"GRAV" in holding and mean(b"GRAV", 3).any():  # The HERO8 writes zeros.
        down = mean(b"GRAV", 3)
    else:
        # Its axes are X left, Y back and Z up, stored in the order of ORIN, where a small letter is a minus.
        order = holding[b"ACCL"].get(b"ORIN", b"ZXY").decode("ascii")
        up = mean(b"ACCL", 3) * [1 if letter.isupper() else -1 for letter in order]
        down = up[[order.upper().index(axis) for axis in "XZY"]]
    # A camera that hangs upside down turns its picture over. On its side, nothing says which way.
    return down * (np.sign(down[1]), np.sign(down[1]), 1) if abs(down[1]) > 0.8 else None
