"""Whole frames at the footage's own resolution, blurred. They outlast the digests.

A card is wiped long before a post is lost, so each sound asset has one in reserve.
"""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import json

from wayside.core.arrays import Image
from wayside.core.camera import Camera
from wayside.core.digest import Digest
from wayside.core.errors import InputError
from wayside.core.findings import Box, EvidenceFrame
from wayside.core.jpeg import write_jpeg
from wayside.core.keyframes import Keyframe
from wayside.inventory.drives import Drives, Run
from wayside.inventory.evidence import decode_frame
from wayside.inventory.stretches import Stretches
from wayside.mapping.levelling import filmed, levelled
from wayside.segmentation.blurring import blurred_in

FOLDER = "whole"
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 85]
COMPARED_PX, MOST_UNLIKE = 16, 20  # Blocks of this size may differ from the keyframe's by so many grey levels.
MIN_WELL_BLURRED_VERSION = 3  # Of a digest's features. The network that came with it finds far more people.
log = logging.getLogger("wayside")


class WholeFrame(NamedTuple):
    run: Run
    shown: EvidenceFrame
    file: str  # From the survey's folder.
    box: Box  # In its own pixels.
    is_reduced: bool  # The footage was gone, so it is the digest's keyframe.


class Wish(NamedTuple):
    owner: str
    run: Run
    shown: EvidenceFrame
    is_proof: bool  # Then it stays as long as its drive does, and a keyframe is better than nothing.


class WholeFrames:
    def __init__(self, folder: Path, database: sqlite3.Connection, drives: Drives, stretches: Stretches) -> None:
        self.folder, self.database, self.drives, self.stretches = folder, database, drives, stretches

    def by_owner(self, only: str | None = None) -> dict[str, list[WholeFrame]]:
        """In the order of recording."""
        frames = defaultdict(list)
        stored = self.database.execute(
            "SELECT owner, drive, pass, frame, file, box, is_reduced FROM whole_frames"
            + " WHERE owner = ?" * bool(only),
            [only] if only else [],
        )
        for owner, drive, run, shown, file, box, is_reduced in sorted(
            stored, key=lambda row: self.drives.order(row[1:3])
        ):
            frames[owner].append(WholeFrame((drive, run), decode_frame(shown), file, json.decode(box), is_reduced))
        return dict(frames)

    def pin(self, owner: str, run: Run) -> None:
        query = "UPDATE whole_frames SET is_proof = 1 WHERE owner = ? AND drive = ? AND pass = ? AND NOT is_proof"
        self.database.execute(query, [owner, *run])

    def find_repairs(self, *, include_reduced: bool) -> list[Wish]:
        """Return a request for each frame whose file is missing and, with `include_reduced`, for each reduced one."""
        rows = self.database.execute("SELECT owner, drive, pass, frame, file, is_reduced, is_proof FROM whole_frames")
        return [
            Wish(owner, (drive, run), decode_frame(shown), bool(is_proof))
            for owner, drive, run, shown, file, is_reduced, is_proof in rows
            if (is_reduced and include_reduced) or not (self.folder / file).exists()
        ]

    def capture(self, wishes: Iterable[Wish]) -> Iterator[Wish]:
        """Gives each as it is dealt with. Those that cannot be blurred any more are passed over."""

        def source(wish: Wish) -> tuple[int, str]:
            return wish.run[0], wish.shown.source_file

        for (drive, name), group in groupby(sorted(wishes, key=source), source):
            by_frame = defaultdict(list)
            for wish in group:
                if self.stretches.holds_frames(wish.shown.stretch) or self._get_stored_mask(wish):
                    by_frame[wish.shown.frame].append(wish)
            for number, picture in self._pictures(drive, name, [*by_frame]):
                for wish in by_frame.pop(number):
                    self._keep(wish, picture)
                    yield wish
            for wish in (wish for own in by_frame.values() for wish in own if wish.is_proof):
                self._keep(wish, None)
                yield wish

    def delete(self, condition: str, *values: object) -> None:
        gone = self.database.execute(f"DELETE FROM whole_frames WHERE {condition} RETURNING file", values).fetchall()
        self.database.executemany(
            "INSERT OR IGNORE INTO discards SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM whole_frames WHERE file = ?1)",
            gone,
        )

    def _pictures(self, drive: int, name: str, numbers: list[int]) -> Iterator[tuple[int, Image]]:
        from wayside.inputs.stills import stills  # Most commands read no footage.

        verified_path = self.drives.get_verified_file(drive, name)
        paths = [verified_path] if verified_path else [folder / name for folder in self.drives.folders(drive)]
        try:
            if numbers and (path := next(filter(Path.is_file, paths), None)):
                yield from ((number, frame.picture(frame.size)) for number, frame in stills(path, numbers))
        except (InputError, OSError) as error:
            log.warning("Its frames are kept at a reduced size until it is audited again: %s", error)

    def _get_stored_mask(self, wish: Wish) -> bytes | None:
        """Return the frame's privacy mask, if the footage's hash was verified, so that the mask is known to fit."""
        if not self.drives.get_verified_file(wish.run[0], wish.shown.source_file):
            return None
        query = "SELECT privacy_mask FROM whole_frames WHERE (owner, drive, pass) = (?, ?, ?)"
        return (self.database.execute(query, [wish.owner, *wish.run]).fetchone() or [None])[0]

    def _keep(self, wish: Wish, source: Image | None) -> None:
        shown = wish.shown
        digest = self.stretches.digest(self.stretches.where("digest = ?", shown.stretch)[-1].id)
        keyframe, camera = digest.keyframes[shown.view] if digest.keyframes else None, digest.scene.camera
        mask = keyframe.packed_private if keyframe else self._get_stored_mask(wish)
        file, box = f"{FOLDER}/{shown.stretch}-{shown.view}.jpg", tuple(map(float, shown.box))
        is_whole = (self.folder / file).exists()
        if not is_whole and source is not None and mask and (not keyframe or _is_the_same(source, keyframe, camera)):
            write_jpeg(self.folder / file, _blur_source(source, mask, camera))
            is_whole = True
        if not is_whole:
            # A stamped picture at full size is a better source than the keyframe.
            stamped_rows = self.database.execute("SELECT path FROM proofs WHERE source = ?", [file]).fetchall()
            if not (keyframe and wish.is_proof) or any(
                (self.folder / f"{stem}.jpg").exists() for (stem,) in stamped_rows
            ):
                return
            file, box = file.replace(".jpg", "-reduced.jpg"), box_in_picture(shown, keyframe, camera)
            if not (self.folder / file).exists():
                write_jpeg(self.folder / file, keyframe.jpeg)
                queue_if_weakly_blurred(self.database, file, digest)
        self.delete(
            "owner = ? AND (NOT is_proof AND NOT ? OR (drive, pass) = (?, ?))", wish.owner, wish.is_proof, *wish.run
        )
        self.database.execute("DELETE FROM discards WHERE path = ?", [file])
        texts = json.encode(shown).decode(), file, json.encode(box).decode()
        self.database.execute(
            "INSERT INTO whole_frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [wish.owner, *wish.run, *texts, not is_whole, wish.is_proof, mask or None],
        )


def queue_if_weakly_blurred(database: sqlite3.Connection, file: str, digest: Digest) -> None:
    """Have `file`, which was made from a keyframe of `digest`, blurred again if an old release blurred that."""
    if digest.features_version < MIN_WELL_BLURRED_VERSION:
        database.execute("INSERT OR IGNORE INTO blur_queue VALUES (?)", [file])


def _blur_source(source: Image, packed_mask: bytes, camera: Camera) -> bytes:
    """Return `source` as a JPEG. The corners that levelling cut off were not searched for people, and are blurred."""
    size, mask = (camera.width, camera.height), cv2.imdecode(np.frombuffer(packed_mask, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert mask is not None
    private = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    private = cv2.warpAffine(private, camera.to_frame, size, flags=cv2.INTER_NEAREST, borderValue=[1])
    return cv2.imencode(".jpg", blurred_in(source, private[::2, ::2] > 0), JPEG)[1].tobytes()


def box_in_picture(evidence: EvidenceFrame, keyframe: Keyframe, camera: Camera) -> Box:
    return evidence.levelled or tuple(
        (np.reshape(evidence.box, (2, 2)) * (camera.width, camera.height) / keyframe.source_size).ravel().tolist()
    )


def _is_the_same(source: Image, keyframe: Keyframe, camera: Camera) -> bool:
    """A card that is used again has other footage under the old names, and its people stand elsewhere."""
    if source.shape[1::-1] != keyframe.source_size:
        return False
    size = camera.width, camera.height
    ours = levelled(cv2.resize(source, size, interpolation=cv2.INTER_LINEAR), camera)
    ours = cv2.copyTo(blurred_in(ours, keyframe.private()), filmed(camera).view(np.uint8))
    blocks = size[0] // COMPARED_PX, size[1] // COMPARED_PX
    first, second = (cv2.resize(each, blocks, interpolation=cv2.INTER_AREA) for each in (ours, keyframe.picture()))
    return bool(cv2.absdiff(first, second).max() <= MOST_UNLIKE)
