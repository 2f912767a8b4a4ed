"""Positions in subtitles, as DJI's cameras and many dashcams write them: in an SRT file, or in a track of the video.

Their dates are local time as a rule, so only a cue's own time in the video is used.
"""

import re
from collections.abc import Iterable, Iterator
from math import isnan

from wayside.core.tables import as_number
from wayside.inputs.gps import nmea
from wayside.inputs.gps.records import decode_records
from wayside.inputs.gps.track import UNREADABLE, Fix
from wayside.inputs.gps.validation import KNOT_M_S

TIMING = re.compile(r"\b(\d{1,3}):(\d\d):(\d\d[,.]\d{1,3}) *--> *[\d:,.]+")
ANGLE = r"[-+]?\d{1,3}[.,]\d{3,}"
NAMED = re.compile(
    rf"\blat(?:itude)?\s*[:=]?\s*(?P<lat>{ANGLE})[ °]*(?P<north>[NS]\b)?.*?"
    rf"\b(?:lng|long?(?:t?itude)?)\s*[:=]?\s*(?P<lon>{ANGLE})[ °]*(?P<east>[EW]\b)?",
    re.I | re.S,
)
FORMS = (
    NAMED,
    re.compile(rf"\b(?P<north>[NS])[ :]*(?P<lat>{ANGLE})[ °,;]*(?P<east>[EW])[ :]*(?P<lon>{ANGLE})"),
    re.compile(rf"\b(?P<east>[EW])[ :]*(?P<lon>{ANGLE})[ °,;]*(?P<north>[NS])[ :]*(?P<lat>{ANGLE})"),
    re.compile(rf"(?P<lat>{ANGLE})[ °]*(?P<north>[NS])[ ,;]*(?P<lon>{ANGLE})[ °]*(?P<east>[EW])\b"),
    re.compile(r"(?<![\d.:a-z])(?P<lat>-?\d{1,2}\.\d{4,})[,; ]+(?P<lon>-?\d{1,3}\.\d{4,})(?P<north>)(?P<east>)"),
)
LONGEST_CUE = 2000
DJI = re.compile(rf"(?:GPS|RTK) ?\(({ANGLE}), ?({ANGLE}), ?[-\d.]+(M?)\)")


def cues_in(text: str) -> Iterator[tuple[float, str]]:
    _, *parts = TIMING.split(text)
    for hours, minutes, seconds, words in zip(*[iter(parts)] * 4, strict=True):
        yield 3600 * int(hours) + 60 * int(minutes) + as_number(seconds), words


def read_fixes(cues: Iterable[tuple[float, str]]) -> list[Fix]:
    """None if no cue holds a position."""
    fixes = [_fix(time_s, words[:LONGEST_CUE]) for time_s, words in cues]
    return fixes if any(fix is not UNREADABLE for fix in fixes) else []


def _fix(time_s: float, words: str) -> Fix:
    if sentence := re.search(r"G[A-Z]RMC,[^\r\n;$]*", words):  # Thinkware leaves the dollar out.
        (fix,) = decode_records(nmea.decode_record, [f"${sentence[0]}"])
        return fix if isnan(fix.lat) else fix._replace(time_s=time_s, speed=fix.speed * KNOT_M_S)
    if pair := DJI.search(words):
        first, second = as_number(pair[1]), as_number(pair[2])
        # The longitude comes first, except where the height has its unit.
        return (
            Fix(time_s, first, second)
            if abs(second) > 90 or (pair[3] and abs(first) <= 90)
            else Fix(time_s, second, first)
        )
    if found := next(filter(None, (form.search(words) for form in FORMS)), None):
        return Fix(time_s, _signed(*found.group("lat", "north")), _signed(*found.group("lon", "east")))
    return UNREADABLE


def _signed(angle: str, side: str | None) -> float:
    return -abs(as_number(angle)) if (side or "").upper() in ("S", "W") else as_number(angle)
