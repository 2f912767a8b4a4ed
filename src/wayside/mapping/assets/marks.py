"""An asset that a person has boxed in one view or more, as a sighting."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Sighting
from wayside.core.errors import InputError
from wayside.core.findings import Box
from wayside.core.keyframes import Scene
from wayside.core.labels import Kind
from wayside.mapping.assets.bearings import Bearings
from wayside.mapping.assets.detect import Detection
from wayside.mapping.assets.strip import strips
from wayside.mapping.assets.triangulate import FURTHEST_M, NEAREST_M, fitted, measured_at

SHOWN_WITHIN_M = 25
GROUND_DOUBT = 0.12  # Of the distance, as a verge is rarely level with the road.
SLIP_PX = 3  # Of an edge that is drawn with care.
SAME_SIZE = 0.25  # Of its height, by which the views may differ about its foot and its top.
OFF_ROAD_M = 2.5  # A foot on a bank, or behind a rail.
USUAL_WIDTH_M = {Kind.POST: 0.1, Kind.POLE: 0.3}
LOOSENESS = {Kind.POST: 1 / 6, Kind.POLE: 1 / 12, Kind.SIGN: 1 / 12}  # How far off its middle is, of a box's width.
WORST_DOUBT_M = 1.2


def marked_sighting(kind: Kind, boxes: Mapping[int, Box], scene: Scene) -> Sighting:
    """Two views place it by their crossing. In one, its foot is taken to be level with the road."""
    detections: list[list[Detection]] = [[] for _ in scene.centres]
    for view, (left, top, right, bottom) in boxes.items():
        detections[view].append(Detection(((left + right) / 2, bottom), ((left + right) / 2, top), right - left, 1))
    bearings = Bearings.of(detections, scene, signs=False)
    shape = AssetShape(np.r_[bearings.origin[0, :2] + 10 * bearings.direction[0], 0], 1, 0.1, np.eye(2))
    if len(boxes) > 1:
        shape = fitted(fitted(shape, bearings, scene.camera.focal), bearings, scene.camera.focal)
    elif kind != Kind.SIGN:
        distance, direction = scene.ground_m / max(-bearings.low[0], 1e-3), bearings.direction[0]
        doubt = (GROUND_DOUBT * distance) ** 2 * np.outer(direction, direction) + 0.05**2 * np.eye(2)
        shape = measured_at(shape, bearings, bearings.origin[0, :2] + distance * direction, doubt)
    distances, beside = bearings.towards(shape.foot[:2])
    sighting = sighting_at(shape, kind, 1, scene, max(SHOWN_WITHIN_M, distances.max() + 1))
    placed = distances.min() > NEAREST_M and distances.max() < FURTHEST_M and np.abs(beside).max() < 1
    if not (placed and sighting) or (kind == Kind.SIGN and len(boxes) < 2):
        raise InputError(
            "Not added",
            "the boxes do not tell how far away it stands",
            "Box the same thing in two frames, from nearby.",
        )
    _require_agreement(kind, bearings, distances, scene)
    outlines = [boxes.get(view, box) for view, box in zip(sighting.views.tolist(), sighting.boxes, strict=True)]
    return replace(sighting, boxes=np.array(outlines))


def _require_agreement(kind: Kind, bearings: Bearings, distances: Array, scene: Scene) -> None:
    """Any two bearings cross somewhere. Only what the boxes make of the thing there tells whether that is its place."""
    low, high, _ = bearings.extent(distances)
    slack_m = SLIP_PX * distances / scene.camera.focal
    tolerance_m = SAME_SIZE * (high - low).max() + slack_m.max()
    ends = [low, high] if (bearings.box[:, 1] > SLIP_PX).all() else [low]  # The picture cuts off a tall pole's top.
    above_road_m = low - (bearings.origin[:, 2] - scene.ground_m)
    faults = {
        "the boxes disagree about its size": any(np.ptp(end) > tolerance_m for end in ends),
        "by these boxes it would not stand on the ground": kind != Kind.SIGN
        and np.abs(above_road_m).min() > OFF_ROAD_M,
        "the boxes are too loose, or from too far, to place it": _doubt_m(kind, bearings, distances, scene)
        > WORST_DOUBT_M,
    }
    if fault := next((cause for cause, holds in faults.items() if holds), None):
        raise InputError("Not added", fault, "Box the same thing tightly in two frames, from nearby.")


def _doubt_m(kind: Kind, bearings: Bearings, distances: Array, scene: Scene) -> float:
    """How far off the boxes' looseness may put it."""
    width_m = bearings.width * distances
    if len(distances) == 1:  # A box that is loose at the sides is as loose at the foot, which gives the distance.
        return float((width_m[0] - USUAL_WIDTH_M[kind]) / 2 * distances[0] / scene.ground_m)
    aside_m = LOOSENESS[kind] * width_m + distances / scene.camera.focal
    normals = np.c_[bearings.direction[:, 1], -bearings.direction[:, 0]] / aside_m[:, None]
    return float(max(np.linalg.eigvalsh(normals.T @ normals)[0], 1e-9) ** -0.5)


def sighting_at(
    shape: AssetShape, kind: Kind, strength: float, scene: Scene, within_m: float = SHOWN_WITHIN_M
) -> Sighting | None:
    """For an asset that is known to stand there, although the detector did not say so. None if no view shows it."""
    shown = strips(shape, scene, within_m)
    views, boxes = np.array([strip.view for strip in shown]), np.array([strip.box for strip in shown])
    return Sighting(kind, shape, views, boxes, strength) if shown else None
