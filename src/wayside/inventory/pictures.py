"""The boxed picture behind each observation."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np

from wayside.core.arrays import Image
from wayside.core.digest import Digest
from wayside.core.findings import Box, EvidenceFrame, Observation, Verdict
from wayside.core.jpeg import write_jpeg
from wayside.core.keyframes import Keyframe
from wayside.inventory.evidence import decode_frame
from wayside.inventory.store import Survey
from wayside.inventory.whole_frames import box_in_picture, queue_if_weakly_blurred

FOLDER = "evidence"
WIDTH, HEIGHT = 560, 420
COLOURS = {
    Verdict.PRESENT: (90, 230, 60),
    Verdict.HIDDEN: (0, 190, 255),
    Verdict.MISSING: (60, 50, 255),
    Verdict.UNSEEN: (235, 235, 235),
}
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 72, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
REENCODED_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
# A drawn box is a line of 3 px between two black ones of 1 px. The limits are in grey levels, after compression.
MAX_BORDER_LEVEL, MAX_LINE_ERROR, MIN_LINE_PX = 50, 45, 9
MIN_CHROMA_SHARE = 0.35  # JPEG's chroma subsampling desaturates a thin line.


def named(frame: EvidenceFrame, day: date | None) -> EvidenceFrame:
    """By what it shows, so that a picture that is there need not be drawn again. A folder holds one day's."""
    name = hashlib.sha256(repr((frame.stretch, frame.view, frame.box)).encode()).hexdigest()[:20]
    return replace(frame, picture=f"{FOLDER}/{day or 'undated'}/{name}.jpg")


def draw_pictures(survey: Survey, stretch: int, *, candidates: bool = False) -> None:
    """Draw the missing pictures of a stretch's observations, if it has its keyframes. Call it within a transaction."""
    stored = survey.database.execute(
        "SELECT frame, observations.verdict, path NOT NULL FROM evidence"
        " JOIN observations USING (asset, stretch, cause) JOIN assets ON id = asset"
        " LEFT JOIN pictures ON path = json_extract(frame, '$.picture')"
        " WHERE stretch = ? AND frame NOT NULL AND (asset_id NOT NULL OR ?)",
        [stretch, candidates],
    )
    shown = [(decode_frame(text), Verdict(verdict), is_recorded) for text, verdict, is_recorded in stored]
    for frame, verdict, is_recorded in sorted(shown, key=lambda each: each[0].view):
        if frame.picture and not (is_recorded and (survey.folder / frame.picture).exists()):
            draw_picture(survey, survey.stretches.digest(stretch), frame, verdict)


def draw_picture(survey: Survey, digest: Digest, frame: EvidenceFrame, verdict: Verdict) -> bool:
    """Return whether the picture was drawn, which needs the keyframes of `digest`."""
    if survey.is_dry_run or not (frame.picture and digest.keyframes and digest.key == frame.stretch):
        return False
    box = box_in_picture(frame, keyframe := digest.keyframes[frame.view], digest.scene.camera)
    write_jpeg(survey.folder / frame.picture, _boxed(keyframe, box, verdict))
    survey.database.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?)", [frame.picture, verdict])
    queue_if_weakly_blurred(survey.database, frame.picture, digest)
    return True


def recolour_pictures(survey: Survey, corrected: Mapping[str, Sequence[Observation]]) -> None:
    """Give each picture the colour of its current verdict: that in `corrected`, by asset id, or else the stored one."""
    corrected_verdicts = {row.picture: row.verdict for rows in corrected.values() for row in rows if row.picture}
    candidates = survey.database.execute(
        "SELECT stretch, frame, observations.verdict, pictures.verdict"
        " FROM observations JOIN evidence USING (asset, stretch, cause)"
        " JOIN pictures ON path = json_extract(frame, '$.picture')"
        " WHERE pictures.verdict != observations.verdict OR path IN (SELECT value FROM json_each(?))",
        [json.dumps(list(corrected_verdicts))],
    )
    for stretch, text, stored_verdict, drawn_verdict in candidates.fetchall():
        frame = decode_frame(text)
        verdict = corrected_verdicts.get(frame.picture or "", Verdict(stored_verdict))
        if verdict == drawn_verdict or not frame.picture:
            continue
        if survey.stretches[stretch].has_frames and draw_picture(
            survey, survey.stretches.digest(stretch), frame, verdict
        ):
            continue
        if (image := read_image(path := survey.folder / frame.picture)) is not None:
            if corners := find_drawn_box(image, Verdict(drawn_verdict)):
                draw_box(image, corners, verdict)
                write_jpeg(path, cv2.imencode(".jpg", image, REENCODED_JPEG)[1].tobytes())
            survey.database.execute("UPDATE pictures SET verdict = ? WHERE path = ?", [verdict, frame.picture])


def read_image(path: Path) -> Image | None:
    """Return None if the file is missing or cannot be decoded."""
    data = path.read_bytes() if path.is_file() else b""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None


def find_drawn_box(image: Image, verdict: Verdict) -> list[list[int]] | None:
    """Return the corners of the box that `draw_box` drew for `verdict`. A clipped side lies outside `image`."""
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(np.float32)
    colour = cv2.cvtColor(np.array([[COLOURS[verdict]]], np.uint8), cv2.COLOR_BGR2YCrCb)[0, 0].astype(np.float32)
    grey, chroma, expected_chroma = pixels[..., 0], pixels[..., 1:] - 128, colour[1:] - 128
    is_line = np.abs(grey - colour[0]) < MAX_LINE_ERROR
    is_line &= chroma @ expected_chroma >= MIN_CHROMA_SHARE * (expected_chroma @ expected_chroma)
    is_border, lines = grey < MAX_BORDER_LEVEL, np.zeros(grey.shape, np.uint8)
    for axis, kernel_shape in enumerate([(1, MIN_LINE_PX), (MIN_LINE_PX, 1)]):
        mask = is_line & np.roll(is_border, 2, axis) & np.roll(is_border, -2, axis)
        lines |= cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones(kernel_shape, np.uint8))
    if not lines.any():
        return None
    _, components = cv2.connectedComponents(cv2.dilate(lines, np.ones((MIN_LINE_PX, MIN_LINE_PX), np.uint8)))
    largest = np.bincount(components[lines > 0]).argmax()  # The others are thin lines of the scene.
    left, top, width, height = cv2.boundingRect(np.where(components == largest, lines, 0))
    corners = np.array([(left, top), (left + width - 1, top + height - 1)])
    corners[0, corners[0] == 0] -= MIN_LINE_PX
    corners[1, corners[1] == np.subtract(grey.shape[::-1], 1)] += MIN_LINE_PX
    return corners.tolist()


def draw_box(image: Image, corners: list[list[int]], verdict: Verdict) -> None:
    for colour, thickness in (((0, 0, 0), 4), (COLOURS[verdict], 2)):
        cv2.rectangle(image, corners[0], corners[1], colour, thickness)


def _boxed(keyframe: Keyframe, box: Box, verdict: Verdict) -> bytes:
    picture = keyframe.picture()
    size = np.array(picture.shape[1::-1])
    corners = np.reshape(box, (2, 2))
    # Enough around the box to recognise the place, and for a hidden asset to see what hides it.
    tall = max(size[1], size[0] * 9 / 16)
    least = tall * (0.85 if verdict == Verdict.HIDDEN else 0.45)
    # Of a tall pole, the lower part says more than the whole at half the size.
    shown = np.array([(corners[0, 0], max(corners[0, 1], corners[1, 1] - 0.42 * tall)), corners[1]])
    snug = min(HEIGHT / least, *((WIDTH, HEIGHT) / (1.4 * np.ptp(shown, axis=0) + 1)))
    zoom = max(snug, *((WIDTH, HEIGHT) / size))
    window = np.minimum(np.rint(np.array([WIDTH, HEIGHT]) / zoom), size).astype(int)
    left, top = np.clip(shown.mean(0) - window / 2, 0, size - window).astype(int)
    crop = cv2.resize(
        picture[top : top + window[1], left : left + window[0]], (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    draw_box(crop, ((corners - (left, top)) * zoom + [[-8], [8]]).astype(int).tolist(), verdict)
    return cv2.imencode(".jpg", crop, JPEG)[1].tobytes()
