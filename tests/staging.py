"""Digests of staged scenes with perfect labels, so that geometry and judging are tested apart from the network."""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
from samples import CAMERA, straight_scene
from scipy.spatial.transform import Rotation

from wayside.core.digest import Digest
from wayside.core.keyframes import ClassMaps, Keyframe
from wayside.core.labels import Label
from wayside.inventory.drives import Reading
from wayside.inventory.opening import open_survey
from wayside.jobs import dispatch, update, workers
from wayside.jobs.audit import add_reading
from wayside.jobs.update import Tools
from wayside.mapping.assets.find import find_assets
from wayside.registration import registrar
from wayside.registration.registrar import Registrar
from wayside.registration.sequence import PlaceModel
from wayside.registration.transforms import Registration


@dataclass(frozen=True)
class Thing:
    label: Label
    east: float
    north: float
    low: float
    high: float
    width: float
    pace: float = 0  # As a share of the camera's.
    detected: bool = True  # If not, it looks the same but the decoder takes it for a plant.
    lean: float = 0  # East for each metre up.


def post(east, north):
    return Thing(Label.POLE, east, north, 0, 1.1, 0.13)


def staged(things, *, brightness=120, landmarks=(), key="staged", laser=False, keyframes=20):
    landmarks = tuple(map(tuple, np.reshape(landmarks, (-1, 3))))
    return replace(_build_submap(tuple(things), brightness, landmarks, laser, keyframes), key=key)


@cache
def _build_submap(things, brightness, landmarks, laser, keyframe_count):
    """The result is shared between tests, so its arrays must not be modified."""
    scene = straight_scene(keyframe_count, landmarks=landmarks)
    views = [_view(things, scene, number, brightness) for number in range(len(scene.centres))]
    if laser:
        views = [replace(view, packed_returns=_returns(things, scene.centres[view.frame])) for view in views]
    digest = Digest("", views, scene, find_assets(views, scene, 15), (50, 8), True, 0, scene.path.along, 0, True)
    return replace(digest, laser_origin=np.zeros(3)) if laser else digest


@cache
def staged_road(*things):
    return staged(things, landmarks=[(0, 90, 0)])


def turned(digest, degrees, shift):
    turn, scene = Rotation.from_euler("z", degrees, degrees=True).as_matrix(), digest.scene
    scene = replace(scene, rotations=turn @ scene.rotations, centres=scene.centres @ turn.T + (*shift, 0))
    return replace(digest, scene=scene, sightings=find_assets(digest.keyframes, scene, 15))


def back(things, gps_error=(0, 0)):
    """Southwards, in the lane to the west."""
    seen = [replace(each, east=-3 - each.east, north=57 - each.north) for each in things]
    return turned(staged(seen), 180, np.add((-3, 57), gps_error))


def _returns(things, centre):
    """Of a laser at the camera, with a wall 70 m ahead."""
    right, down = (each.ravel() for each in np.meshgrid(np.arange(-0.8, 0.8, 0.003), np.arange(-0.2, 0.3, 0.007)))
    depths = centre[2] / np.maximum(down, centre[2] / 70)
    for thing in things:
        ahead = thing.north + (thing.pace - 1) * centre[1]
        met = (np.abs(right * ahead - thing.east) < thing.width / 2) & (centre[2] - down * ahead < thing.high)
        depths[met & (centre[2] - down * ahead > thing.low) & (ahead > 1) & (ahead < depths)] = ahead
    return np.rint(100 * np.c_[right * depths, down * depths, depths]).astype(np.int16)


def _view(things, scene, number, brightness):
    looks = np.full((CAMERA.height, CAMERA.width), Label.VEGETATION, np.uint8)
    labels = looks.copy()
    driven = scene.centres[number, 1]
    for thing in sorted((replace(t, north=t.north + t.pace * driven) for t in things), key=lambda t: -t.north):
        corners = [
            (thing.east + side * thing.width / 2 + thing.lean * z, thing.north, z)
            for side, z in ((-1, thing.high), (1, thing.high), (1, thing.low), (-1, thing.low))
        ]
        if thing.north > driven + 1:
            outline = np.rint(CAMERA.project(scene.in_view(number, np.array(corners)))).astype(np.int32)
            cv2.fillConvexPoly(looks, outline, int(thing.label))
            cv2.fillConvexPoly(labels, outline, int(thing.label if thing.detected else Label.VEGETATION))
    labels = labels[::2, ::2]
    maps = ClassMaps(labels, *(np.float32(0.95) * (labels == int(label)) for label in (Label.POLE, Label.SIGN)))
    features = np.zeros((31, 55, len(Label)), np.int8)
    for label in {Label.VEGETATION, *(thing.label for thing in things)}:
        share = cv2.resize((looks == int(label)).astype(np.float32), (55, 31), interpolation=cv2.INTER_AREA)
        features[..., label] = share * 100
    jpeg = _encode_uniform_jpeg(brightness)
    return Keyframe(number, number / 5, "staged.mp4", (CAMERA.width, CAMERA.height), jpeg, maps.packed(), features)


@cache
def _encode_uniform_jpeg(brightness):
    return cv2.imencode(".jpg", np.full((CAMERA.height, CAMERA.width, 3), brightness, np.uint8))[1].tobytes()


class StagedPair:
    """Two stretches that share one scene, registered with the given score."""

    def __init__(self, reference, other, likeness, score=0.5):
        self.whole = self.around_reference = self.around_other = lambda *_: identity(reference, score)


def identity(digest, score):
    places = digest.scene.centres[::3] if score else np.zeros((0, 3))
    return Registration(places, np.tile(np.eye(4), (len(places), 1, 1)), np.full(len(places), score))


def replace_mapping(monkeypatch, get_digest):
    """Make audits use `get_digest(drive)` in place of mapping, and register any two digests by the identity."""
    monkeypatch.setattr(dispatch, "measure_lens", lambda *_: "unused")
    monkeypatch.setattr(workers, "Network", lambda *_: "unused")
    monkeypatch.setattr(workers, "map_stretch", lambda order, *_: replace(get_digest(order.drive), key=order.key))
    monkeypatch.setattr(update, "FEATURES_VERSION", 0)  # Staged features are not the network's, of any release.
    monkeypatch.setattr(registrar, "StretchPair", StagedPair)


def add_staged(survey, digest, name, *, recorded=None, tools=None):
    """As a drive of one stretch."""
    survey.digests.keep(replace(digest, key=name))
    reading = Reading(name, name, frozenset([name]), recorded, bool(digest.origin), [[name]])
    add_reading(survey, reading, tools or Tools(Registrar(PlaceModel()), None))


def findings(*digests, score=0.5, places=None):
    tools = Tools(
        Registrar(places or PlaceModel(lambda digest: np.eye(99)[[each.frame for each in digest.keyframes]])), None
    )
    pairs = patch.object(registrar, "StretchPair", partial(StagedPair, score=score))
    with pairs, TemporaryDirectory() as folder, open_survey(Path(folder)) as survey:
        for number, digest in enumerate(digests):
            add_staged(survey, digest, f"day{number}", tools=tools)
        return survey.findings()


def verdicts(found, asset_id="A00001"):
    return [(seen.verdict, seen.reason) for seen in found.observations if seen.asset_id == asset_id]
