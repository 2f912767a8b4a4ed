"""Reading the GPS that a camera embeds in its video, by the first of `FORMATS` that detects it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wayside.core.arrays import Array
from wayside.inputs.gps import novatek
from wayside.inputs.gps.carriers import Carrier, Source
from wayside.inputs.gps.formats import BLOCKS, FORMATS, Format
from wayside.inputs.gps.records import find_start_utc
from wayside.inputs.gps.track import (
    LAT_LON,
    NO_LOCK,
    TIME_S,
    UNREADABLE,
    UTC_S,
    Fix,
    Payload,
    Track,
    is_without_lock,
    trusted,
)
from wayside.inputs.gps.validation import select_hypothesis

MAX_DETECTION_PAYLOAD_COUNT = 300
MIN_MATCH_COUNT = 3  # Damage can give a single payload the signature of another format.
VOID_PAYLOAD = re.compile(novatek.VOID_PAYLOAD, re.S)
LOG_NEEDED = "so a separate GPS log is needed."


class EmbeddedGps(NamedTuple):
    track: Track | None = None
    note: str | None = None  # Why there is no track.
    is_misread: bool = False  # Whether the decoded positions contradict the stored speed.


def read_embedded_gps(source: Source) -> EmbeddedGps:
    """Return the first usable track in `source`; else the first reason why a carrier's records give none."""
    failures = []
    for carrier in dict.fromkeys(carrier for entry in FORMATS for carrier in entry.carriers):
        if not (payloads := carrier(source)):
            continue
        if entry := _detect_format(carrier, payloads):
            result = _decode_track(entry, payloads, source)
        elif carrier in BLOCKS and is_without_lock([_classify_payload(payload) for payload in payloads]):
            result = EmbeddedGps(note="The camera's GPS never had a lock.")
        elif carrier in BLOCKS:
            result = EmbeddedGps(note=f"The dashcam stores its GPS in an unknown layout, {LOG_NEEDED}")
        else:
            continue
        if result.track:
            return result
        failures += [result] * bool(result.note)
    return failures[0] if failures else EmbeddedGps()


def _detect_format(carrier: Carrier, payloads: Sequence[Payload]) -> Format | None:
    sample = payloads[:: -(-len(payloads) // MAX_DETECTION_PAYLOAD_COUNT)]
    for min_count in dict.fromkeys((min(MIN_MATCH_COUNT, len(sample)), 1)):
        for entry in FORMATS:
            if carrier in entry.carriers:
                detector = re.compile(entry.detector, re.S)
                if sum(bool(detector.match(payload.data)) for payload in sample) >= min_count:
                    return entry
    return None


def _classify_payload(payload: Payload) -> Fix:
    """Return the placeholder that counts a `payload` which no decoder accepts."""
    return NO_LOCK if VOID_PAYLOAD.match(payload.data) else UNREADABLE


def _decode_track(entry: Format, payloads: Sequence[Payload], source: Source) -> EmbeddedGps:
    subject = f"The GPS of the {entry.camera or 'camera'}"
    if entry.decode is None:
        return EmbeddedGps(note=f"{subject} is encrypted, {LOG_NEEDED}")
    detector, accepted, placeholders = re.compile(entry.detector, re.S), [], []
    for payload in payloads:
        if detector.match(payload.data):
            accepted.append(payload)
        else:
            placeholders.append(_classify_payload(payload))
    if not len(decoded := entry.decode(accepted)):
        return EmbeddedGps(note=f"The {entry.camera} recorded no GPS, {LOG_NEEDED}" if entry.camera else None)
    fixes = np.concatenate([np.asarray(part, float).reshape(-1, len(Fix._fields)) for part in (decoded, placeholders)])
    if not _align_to_clock(fixes, source):
        return EmbeddedGps(note=f"{subject} cannot be synchronised with the video, {LOG_NEEDED}")
    is_confirmed = True
    if entry.speed_units and np.isfinite(fixes[:, LAT_LON]).any():
        if not (selection := select_hypothesis(fixes, entry.propose(fixes[:, LAT_LON], source), entry.speed_units)):
            cause = "has positions that its stored speed does not confirm, as if they were scrambled"
            return EmbeddedGps(note=f"{subject} {cause}, {LOG_NEEDED}", is_misread=True)
        fixes, is_confirmed = selection
    if track := trusted(fixes):
        return EmbeddedGps(replace(track, is_confirmed=is_confirmed))
    cause = "never had a lock." if is_without_lock(fixes) else f"cannot be decoded, {LOG_NEEDED}"
    return EmbeddedGps(note=f"{subject} {cause}")


def _align_to_clock(fixes: Array, source: Source) -> bool:
    """Give the `fixes` that have only a GPS time their video time, in place. Return whether that is possible."""
    if not (is_untimed := np.isnan(fixes[:, TIME_S]) & np.isfinite(fixes[:, UTC_S])).any():
        return True
    utc = fixes[is_untimed, UTC_S]
    # A single wrong date must not stretch the table.
    is_plausible = np.abs(utc - np.percentile(utc, 50, method="lower")) < 100 * source.duration_s + 600
    if (start := find_start_utc(utc[is_plausible], source.clock, source.duration_s)) is not None:
        fixes[is_untimed, TIME_S] = np.where(is_plausible, utc - start, np.nan)
    return start is not None
