"""Joining the files that a camera cut one recording into."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wayside.inputs.footage import ALL, Drive, Footage, Frame
from wayside.inputs.gps.track import Track, joined
from wayside.inputs.views import move_view_to_end

GOPRO = re.compile(r"(GOPR|G[HXP]\d\d)(\d{4})", re.I)
FOLLOWS_WITHIN_S, LONGEST_OVERLAP_S = 2.5, 10


class Chapters:
    def __init__(self, parts: Sequence[Footage], starts_s: Sequence[float]) -> None:
        """Frames that repeat the end of the part before, as a dashcam's do, are left out."""
        self._parts, self._skipped, times = parts, [0], [parts[0].time_s]
        for part, start in zip(parts[1:], starts_s[1:], strict=True):
            self._skipped.append(int(np.searchsorted(part.time_s[:-1] + start, times[-1][-1], "right")))
            times.append(part.time_s[self._skipped[-1] :] + start)
        self.starts_s = starts_s
        self.firsts = np.cumsum([0, *map(len, times)]).tolist()
        self.files, self.size, self.time_s = [part.files[0] for part in parts], parts[0].size, np.concatenate(times)

    def frames(self, start: int = 0, stop: int | None = None, wanted: Container[int] = ALL) -> Iterator[Frame]:
        stop = len(self.time_s) if stop is None else stop
        for part, skipped, (first, last) in zip(self._parts, self._skipped, pairwise(self.firsts), strict=True):
            if first < stop and start < last:
                span = range(max(start, first) - first + skipped, min(stop, last) - first + skipped)
                own = {index for index in span if first + index - skipped in wanted}
                for frame in part.frames(span.start, span.stop, own):
                    index = first + frame.index - skipped
                    in_chapter = frame.index, frame.time_s
                    yield replace(frame, index=index, time_s=float(self.time_s[index]), in_chapter=in_chapter)


def recordings(clips: Sequence[Drive]) -> list[list[Drive]]:
    """GoPro's chapters go by their names; other clips are joined where one ends as the next begins."""
    groups: list[list[Drive]] = []

    def order(clip: Drive) -> tuple[int, float]:
        clock = clip.by_camera or clip.recorded
        return _chapter(clip), clock.timestamp() if clock else 0

    for clip in sorted(clips, key=order):
        nearest_first = sorted(groups, key=lambda group: group[-1].path.parent != clip.path.parent)
        if group := next((group for group in nearest_first if _follows(clip, group[-1])), None):
            group.append(clip)
        else:
            groups.append([clip])
    return groups


def _chapter(clip: Drive) -> int:
    """From 1. Older GoPros call the first GOPR and the second GP01."""
    kind = named[1].upper() if (named := GOPRO.fullmatch(clip.path.stem)) else "GOPR"
    return 1 if kind == "GOPR" else int(kind[2:]) + kind.startswith("GP")


def _length_s(clip: Drive) -> float:
    time_s = clip.footage.time_s
    return float(time_s[-1] + (np.median(np.diff(time_s)) if len(time_s) > 1 else 0.04))


def _later_s(clip: Drive, than: Drive) -> float:
    """By GPS if both have its time. Else by the camera's clock, which may be hours off that. NaN without either."""
    by_gps = [each.track and each.track.started for each in (clip, than)]
    now, then = by_gps if all(by_gps) else (clip.by_camera, than.by_camera)
    return (now - then).total_seconds() if now and then else np.nan


def _follows(clip: Drive, before: Drive) -> bool:
    """Cameras go on in the folder next door: GoPro's when one is full, a dashcam's for an event."""
    paths = clip.path, before.path
    if clip.footage.size != before.footage.size or paths[0].parent.parent != paths[1].parent.parent:
        return False
    if any(GOPRO.fullmatch(path.stem) for path in paths):
        recording = {path.stem.upper().replace("GOPR", "GP00")[:2] + path.stem[4:] for path in paths}
        next_door = all(re.fullmatch(r"\d{3}GOPRO", path.parent.name, re.I) for path in paths)
        step = _chapter(clip) - _chapter(before)
        return len(recording) == 1 and (step > 0 if paths[0].parent == paths[1].parent else next_door and step == 1)
    one_camera = len({re.sub(r"\d", "0", move_view_to_end(path.stem))[-1:] for path in paths}) == 1
    length_s = _length_s(before)
    overlap_s = min(LONGEST_OVERLAP_S, max(length_s / 4, FOLLOWS_WITHIN_S))
    pause_s = _later_s(clip, before) - length_s
    return one_camera and length_s > 2 * FOLLOWS_WITHIN_S and -overlap_s <= pause_s <= FOLLOWS_WITHIN_S


def join(clips: Sequence[Drive]) -> Drive:
    first, starts_s, gaps = clips[0], [0.0], []
    holds_s = np.inf if _chapter(first) <= 1 else 0  # Chapters share the first one's creation time.
    notes = _notes(clips)
    for number, (before, clip) in enumerate(pairwise(clips), 1):
        end_s = starts_s[-1] + _length_s(before)
        by_clock_s = _later_s(clip, first)
        by_clock_s = starts_s[-1] + _later_s(clip, before) if np.isnan(by_clock_s) else by_clock_s
        if (lost := _chapter(clip) - _chapter(before) - 1) > 0 or before.cut_short:
            gaps.append(number)
            notes += [f"A chapter is missing before {clip.path.name}."] * (lost > 0)
            if not by_clock_s > end_s:
                holds_s, by_clock_s = min(holds_s, end_s), end_s + max(lost, 1) * _length_s(before)
            starts_s.append(by_clock_s)
        else:  # Clocks are stored in whole seconds.
            starts_s.append(
                by_clock_s if abs(by_clock_s - end_s) > 0.9 and not GOPRO.fullmatch(clip.path.stem) else end_s
            )
    if len(clips) == 1:
        return replace(first, clock_holds_s=holds_s)
    # A stationary clip cannot show that its camera's positions are misread, but a moving clip of that camera can.
    is_misread = any(clip.is_gps_misread for clip in clips)
    tracks = [None if is_misread and clip.track and not clip.track.is_confirmed else clip.track for clip in clips]
    track = through_clips(tracks, starts_s)
    footage = Chapters([clip.footage for clip in clips], starts_s)
    recorded = (track and track.started) or first.recorded
    breaks = tuple(footage.firsts[number] for number in gaps)
    gravity = np.concatenate([clip.gravity + np.array([at, 0, 0, 0]) for clip, at in zip(clips, starts_s, strict=True)])
    return replace(
        first, footage=footage, recorded=recorded, track=track, notes=tuple(notes), cut_short=False, gaps=breaks,
        clock_holds_s=holds_s, gravity=gravity,
    )  # fmt: skip


def _notes(clips: Sequence[Drive]) -> list[str]:
    """Each once, since a day has hundreds of clips."""
    names = defaultdict(list)
    for clip in clips:
        for note in clip.notes:
            names[note].append(clip.path.name)
    more = {note: f" and {len(own) - 1} more" * (len(own) > 1) for note, own in names.items()}
    return [note if len(own) == len(clips) else f"{own[0]}{more[note]}: {note}" for note, own in names.items()]


def through_clips(tracks: Sequence[Track | None], starts_s: Sequence[float]) -> Track | None:
    """Each clip's own, as one."""
    shifted = [track.shifted(start) for track, start in zip(tracks, starts_s, strict=True) if track]
    return joined(shifted) if shifted else None
