"""`proof/`: each defect's whole frames and close crops, stamped in the margin and in EXIF."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import GPS, IFD, Base

from wayside.core.findings import Asset, Box
from wayside.core.jpeg import is_intact_jpeg, write_jpeg
from wayside.core.progress import Progress, counted
from wayside.inventory.contract import Contract
from wayside.inventory.defects import Defect
from wayside.inventory.proof import frames_of
from wayside.inventory.store import Survey
from wayside.inventory.whole_frames import WholeFrame

FOLDER = "proof"
CLOSE_SIZE = 1000, 750
FONTS = ("segoeui.ttf", "DejaVuSans.ttf", "Arial.ttf", "LiberationSans-Regular.ttf")
CAPTIONS = {"before": "Before", "last-seen": "Last seen in place", "found": "Found", "after": "Verified"}
RESTAMPED_AFTER_M = 100  # Every drive moves an asset a little, which is no reason to stamp it again.


class Stamp(NamedTuple):
    heading: str
    asset: Asset
    recorded: datetime | None
    frame: WholeFrame

    @property
    def lines(self) -> list[str]:
        asset, shown = self.asset, self.frame.shown
        km = None if asset.chainage_m is None else f"km {asset.chainage_m / 1000:.3f}"
        place = "no GPS" if asset.lat is None else f"{asset.lat:.6f}, {asset.lon:.6f}"
        when = f"{self.recorded:%Y-%m-%d %H:%M:%S} UTC" if self.recorded else "No date"
        size = " · reduced, since the footage was gone" * self.frame.is_reduced
        where = " · ".join(filter(None, (when, asset.road, km, asset.side, place)))
        return [self.heading, where, f"{shown.source_file}, frame {shown.frame}{size}"]


def proof_folder(defect: Defect) -> str:
    """Named by its id, as far as any file system takes that and tells it from others."""
    name = f"{defect.origin.name}_{defect.since}"
    plain = re.sub(r"[^A-Z0-9_+-]", "-", name.upper())[:60]
    return f"{FOLDER}/{plain}" + (f"_{_hash(name)[:6]}" if plain != name else "")


def list_proof_files(survey: Survey, defect: Defect) -> list[tuple[str, tuple[str, ...]]]:
    """Return the caption and the files of each stamped frame that `defect` had on its as-of date."""
    directory, query = proof_folder(defect), "SELECT 1 FROM proofs WHERE path = ?"
    stems = {caption: f"{directory}/{role}" for role, caption in CAPTIONS.items() if defect.runs.get(role, True)}
    return [
        (caption, _files(stem)) for caption, stem in stems.items() if survey.database.execute(query, [stem]).fetchone()
    ]


def write_proofs(contract: Contract, progress: Progress) -> None:
    """Those that are not there or say something else. Those of defects that have gone are deleted."""
    survey, stamps = contract.survey, {}
    held = survey.whole_frames.by_owner() if contract.defects else {}
    for defect in contract.defects:
        for role, frame in frames_of(defect, held, survey.drives).items():
            heading = f"{_describe_frame(defect, role, frame)}: {defect.origin.asset.title}, defect {defect.defect_id}"
            recorded = survey.drives.by_id[frame.run[0]].time_of(frame.shown)
            stamps[f"{proof_folder(defect)}/{role}"] = Stamp(heading, defect.origin.asset, recorded, frame)
    _update_proof_files(survey, stamps, progress)


def _update_proof_files(survey: Survey, stamps: dict[str, Stamp], progress: Progress) -> None:
    """Write `stamps`, by file stem. An outdated picture is deleted only if nothing that replaces it has failed."""
    database, failed_sources = survey.database, set[str]()
    written = dict(database.execute("SELECT path, stamp FROM proofs"))
    for stem, stamp in counted(list(stamps.items()), "Stamping pictures", progress):
        along = round((stamp.asset.chainage_m or 0) / RESTAMPED_AFTER_M)
        key, paths = _hash((stamp.heading, stamp.asset.road, along, stamp.frame)), _files(stem)
        if written.get(stem) == key and all((survey.folder / each).exists() for each in paths):
            continue
        if not (source := _load_source(survey, stamp.frame)):
            logging.getLogger("wayside").warning(
                "%s is missing or damaged, so %s is not stamped. Audit its drive again.", stamp.frame.file, stem
            )
            failed_sources.add(stamp.frame.file)
            continue
        values = [stem, key, stamp.frame.file, json.dumps(stamp.frame.box), source.height]
        for path, picture in zip(paths, _pictures(source, stamp), strict=True):
            write_jpeg(survey.folder / path, picture)
            database.execute("DELETE FROM discards WHERE path = ?", [path])
        database.execute("INSERT OR REPLACE INTO proofs VALUES (?, ?, ?, ?, ?)", values)
    for stem, source_file in database.execute("SELECT path, source FROM proofs").fetchall():
        is_needed = source_file in failed_sources or (failed_sources and source_file is None)
        if stem not in stamps and not is_needed:
            database.execute("DELETE FROM proofs WHERE path = ?", [stem])
            database.executemany("INSERT OR IGNORE INTO discards VALUES (?)", [[each] for each in _files(stem)])


def _load_source(survey: Survey, frame: WholeFrame) -> Image.Image | None:
    """Return the whole frame or, if its file is lost, an earlier stamped picture of it without the margin."""
    query = "SELECT path || '.jpg', height FROM proofs WHERE source = ? AND box = ?"
    for file, height in [(frame.file, None), *survey.database.execute(query, [frame.file, json.dumps(frame.box)])]:
        if is_intact_jpeg(survey.folder / file):
            with Image.open(survey.folder / file) as image:
                return image.crop((0, 0, image.width, height or image.height))
    return None


def _describe_frame(defect: Defect, role: str, frame: WholeFrame) -> str:
    """Return the start of a stamp's heading, which names a verdict that a person set as such."""
    fault = defect.spell.seen[0][1] if defect.spell.seen else defect.fault
    label = role.replace("-", " ").capitalize()
    if frame.run in defect.holding.person_runs:
        headings = {"found": f"Set to {fault} by a person", "after": "Set to present by a person"}
        return headings.get(role, f"{label}, set to present by a person")
    return {"found": f"{'Seen' if defect.is_reported else 'Found'} {fault}", "after": "Mended"}.get(role, label)


def _files(stem: str) -> tuple[str, str]:
    return f"{stem}.jpg", f"{stem}-close.jpg"


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def _pictures(source: Image.Image, stamp: Stamp) -> tuple[bytes, bytes]:
    with source:
        whole, corners = source.convert("RGB"), np.reshape(stamp.frame.box, (2, 2))
    wanted = max(*(2 * np.ptp(corners, axis=0) / CLOSE_SIZE), 0.25 * min(whole.size) / CLOSE_SIZE[1])
    window = min(wanted, *np.divide(whole.size, CLOSE_SIZE)) * np.array(CLOSE_SIZE)
    start = np.clip(corners.mean(0) - window / 2, 0, np.maximum(whole.size - window, 0))
    crop = np.minimum(np.r_[start, start + window], whole.size * 2)
    close = whole.resize(CLOSE_SIZE, Image.Resampling.LANCZOS, tuple(crop.tolist()))
    in_close = (corners - start) * CLOSE_SIZE[0] / window[0]
    return _stamped(whole, stamp.frame.box, stamp), _stamped(close, tuple(in_close.ravel().tolist()), stamp)


def _stamped(picture: Image.Image, box: Box, stamp: Stamp) -> bytes:
    """The margin is added below, so that every pixel stays where it was."""
    size, lines = max(picture.width // 70, 16), stamp.lines
    page = Image.new("RGB", (picture.width, picture.height + round(size * (1.4 * len(lines) + 0.8))), "white")
    page.paste(picture)
    draw, gap = ImageDraw.Draw(page), size // 2
    around = np.add(box, (-gap, -gap, gap, gap)).clip(0, np.subtract(picture.size * 2, 1))
    draw.rectangle(around.tolist(), outline="yellow", width=size // 8)
    for number, line in enumerate(lines):
        fitting = min(size * (picture.width - 2 * gap) / max(_font(size).getlength(line), 1), size)
        draw.text((gap, picture.height + size * (0.4 + 1.4 * number)), line, "black", _font(max(int(fitting), 6)))
    page.save(data := BytesIO(), "JPEG", quality=88, exif=_exif(stamp))
    return data.getvalue()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own has few letters beyond English."""
    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _exif(stamp: Stamp) -> Image.Exif:
    exif, asset = Image.Exif(), stamp.asset
    exif[Base.ImageDescription], exif[Base.Software] = "; ".join(stamp.lines).encode(), "wayside"
    exif[Base.DocumentName] = stamp.frame.shown.source_file.encode()
    if stamp.recorded:
        taken = f"{stamp.recorded:%Y:%m:%d %H:%M:%S}"
        exif[IFD.Exif] = {Base.DateTimeOriginal: taken, Base.OffsetTimeOriginal: "+00:00"}
    if asset.lat is not None and asset.lon is not None:
        lat, lon = (
            (int(each), int(each % 1 * 60), round(each * 60 % 1 * 60, 4)) for each in map(abs, (asset.lat, asset.lon))
        )
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "NS"[asset.lat < 0], GPS.GPSLatitude: lat,
            GPS.GPSLongitudeRef: "EW"[asset.lon < 0], GPS.GPSLongitude: lon,
        }  # fmt: skip
    return exif
