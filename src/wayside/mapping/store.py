"""Digests as files in a folder, and their outlines as bytes for the database."""

import io
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.digest import AssetShape, Digest, MotionCheck, Sighting, Tilt
from wayside.core.errors import InputError
from wayside.core.files import replacing
from wayside.core.keyframes import Keyframe, Scene
from wayside.core.labels import Kind

SCENE_ARRAYS = ("rotations", "centres", "landmarks", "seen_in")
BLOCK = 8  # Keyframes that are read together, since opening the archive costs more than reading one.
DAMAGE = (OSError, BadZipFile, EOFError, KeyError, RuntimeError, ValueError, zlib.error)


class DigestStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._cached = lru_cache(32)(self._read)
        self._block = lru_cache(32)(_StoredKeyframes.read_block)

    def holds(self, key: str) -> bool:
        """Whether a sound digest of this key is here."""
        try:
            with ZipFile(self.path(key)) as archive:
                return archive.testzip() is None
        except DAMAGE:
            return False

    def keep(self, digest: Digest) -> None:
        with replacing(self.path(digest.key)) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            archive.writestr("digest.json", json.dumps(_header(digest), default=np.ndarray.tolist))
            for name in SCENE_ARRAYS:
                archive.writestr(f"{name}.npy", _packed(getattr(digest.scene, name)))
            for number, view in enumerate(digest.keyframes):
                archive.writestr(f"{number}.jpg", view.jpeg, ZIP_STORED)
                archive.writestr(f"{number}.png", view.packed_maps, ZIP_STORED)
                if view.packed_private:
                    archive.writestr(f"{number}.private.png", view.packed_private, ZIP_STORED)
                # Channel by channel, features pack a tenth smaller.
                archive.writestr(f"{number}.npy", _packed(np.asfortranarray(view.packed_features)))
                if digest.laser_origin is not None:
                    archive.writestr(f"{number}.laser.npy", _packed(view.packed_returns))
        self._cached.cache_clear()

    def digest(self, key: str) -> Digest:
        return self._cached(key)

    def times(self, key: str) -> list[tuple[str, float]]:
        """Each keyframe's file and its time in that, without reading the pictures."""
        (text,) = _members(self.path(key), "digest.json")
        return [(file, time_s) for _, time_s, file, _ in json.loads(text)["views"]]

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.zip"

    def _read(self, key: str) -> Digest:
        path = self.path(key)
        text, *arrays = _members(path, "digest.json", *(f"{name}.npy" for name in SCENE_ARRAYS))
        header = json.loads(text)
        keyframes = _StoredKeyframes(path, header["views"], self._block)
        return _digest(key, header, keyframes, *map(_unpacked, arrays))


def packed_outline(digest: Digest) -> bytes:
    """A digest's path and sightings, in a few kilobytes. They know an asset again when the keyframes are gone."""
    header = _header(replace(digest, keyframes=(), frame_along=np.zeros(0))) | {
        "centres": digest.scene.centres.round(3)
    }
    for sighting in header["sightings"]:
        sighting["boxes"] = sighting["boxes"].round(1)
    return zlib.compress(json.dumps(header, default=np.ndarray.tolist).encode())


def unpacked_outline(key: str, packed: bytes) -> Digest:
    header = json.loads(zlib.decompress(packed))
    return _digest(
        key, header, (), np.zeros((0, 3, 3)), np.array(header["centres"]), np.zeros((0, 3)), np.zeros((0, 2))
    )


def _digest(key: str, header: dict[str, Any], keyframes: Sequence[Keyframe], *arrays: Array) -> Digest:
    rotations, centres, landmarks, seen_in = arrays
    return Digest(
        key,
        keyframes,
        Scene(Camera(**header["camera"]), rotations, centres, landmarks, seen_in, header["ground_m"]),
        tuple(sighting_from(**each) for each in header["sightings"]),
        header["origin"] and tuple(header["origin"]),
        header["metric"],
        header["first_frame"],
        np.array(header["frame_along"]),
        header["lead_in_m"],
        header["is_last"],
        np.array(header["laser_origin"]) if header.get("laser_origin") else None,
        header.get("features_version", 1),
        MotionCheck(header.get("motion_check", MotionCheck.INCONCLUSIVE)),
    )


class _StoredKeyframes(Sequence[Keyframe]):
    """Keyframes are nearly all of a digest's size, so they stay on disk until they are asked for."""

    def __init__(self, path: Path, headers: list[list[Any]], block: Callable[..., list[Keyframe]]) -> None:
        """`block` is a cache of `read_block` that all the digests share."""
        self.path, self.headers, self._block = path, headers, block

    def __len__(self) -> int:
        return len(self.headers)

    def __getitem__(self, number: Any) -> Any:
        block, place = divmod(range(len(self))[number], BLOCK)
        return self._block(self, block)[place]

    def read_block(self, block: int) -> list[Keyframe]:
        views = []
        with _opened(self.path) as archive:
            names = set(archive.namelist())
            for number in range(len(self))[block * BLOCK :][:BLOCK]:
                frame, time_s, source_file, size = self.headers[number]
                jpeg, maps, features = (archive.read(f"{number}.{kind}") for kind in ("jpg", "png", "npy"))
                view = Keyframe(frame, time_s, source_file, tuple(size), jpeg, maps, _unpacked(features))
                if (name := f"{number}.laser.npy") in names:
                    view = replace(view, packed_returns=_unpacked(archive.read(name)))
                if (name := f"{number}.private.png") in names:
                    view = replace(view, packed_private=archive.read(name))
                views.append(view)
        return views


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except DAMAGE as error:
        remedy = "Give its drive to the audit again to have its frames back."
        raise InputError(path, "is missing or damaged", remedy) from error


def _members(path: Path, *names: str) -> list[bytes]:
    with _opened(path) as archive:
        return [archive.read(name) for name in names]


def _header(digest: Digest) -> dict[str, Any]:
    plain = ("origin", "metric", "first_frame", "frame_along", "lead_in_m", "is_last", "laser_origin")
    return {name: getattr(digest, name) for name in plain} | {
        "camera": asdict(digest.scene.camera),
        "features_version": digest.features_version,
        "motion_check": digest.motion_check,
        "ground_m": digest.scene.ground_m,
        "views": [(view.frame, view.time_s, view.source_file, view.source_size) for view in digest.keyframes],
        "sightings": [asdict(sighting) for sighting in digest.sightings],
    }


def sighting_from(
    kind: str,
    shape: dict[str, Any],
    views: list[int],
    boxes: list[list[float]],
    strength: float,
    **identity: dict[str, float],
) -> Sighting:
    foot, covariance, lean = np.array(shape["foot"]), np.array(shape["covariance"]), tuple(shape.get("lean", (0, 0)))
    tilt = (stored := shape.get("tilt")) and Tilt(np.array(stored["slope"]), np.array(stored["covariance"]))
    upright = AssetShape(foot, shape["height"], shape["width"], covariance, lean, tilt)
    return Sighting(Kind(kind), upright, np.array(views), np.array(boxes), strength, **identity)


def _packed(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _unpacked(data: bytes) -> Array:
    return np.load(io.BytesIO(data))
