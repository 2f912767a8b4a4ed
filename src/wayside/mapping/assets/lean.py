"""How far a post or pole leans, and where it then meets the ground."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wayside.core.arrays import unit
from wayside.core.digest import AssetShape, Tilt
from wayside.core.keyframes import Keyframe, Scene
from wayside.mapping.assets.bearings import Bearings
from wayside.mapping.assets.detect import Detection
from wayside.mapping.assets.edges import shaft_by_edges
from wayside.mapping.assets.strip import SAMPLES, strips
from wayside.mapping.assets.triangulate import FURTHEST_M, TALL_M

DRAWN_LEANING_DEG = 7  # From here on, its shape leans too.
WORTH_A_LOOK_DEG, NEAREST_VIEWS, MOST_UNDERSTATED = 3.5, 6, 2.5
END_NOISE_PX, EDGE_NOISE_PX, VIEW_NOISE, USUAL_LEAN = 2, 0.8, 0.02, 0.5
MOST_EXTRAPOLATED = 4  # A lean along the road shows by a quarter or more, in views that are 15° off it.
SCENE_TILT = 0.025  # All views share it.


def measure_tilt(shape: AssetShape, bearings: Bearings, keyframes: Sequence[Keyframe], scene: Scene) -> Tilt:
    """By the network's outlines. Where those of a short shaft tilt at all, its edges in the pictures tell how much."""
    rough = _fitted(bearings, END_NOISE_PX / scene.camera.focal)
    if rough.deg < WORTH_A_LOOK_DEG or shape.height > TALL_M:
        return rough
    pivoted = shape.foot + np.r_[(shape.lean - rough.slope) * shape.height / 2, 0]
    shown = strips(replace(shape, foot=pivoted, lean=tuple(rough.slope)), scene, FURTHEST_M)
    whole = [each for each in shown if each.view in bearings.view and len(each.axis) >= 0.75 * SAMPLES]
    shafts: list[list[Detection]] = [[] for _ in scene.centres]
    for strip in sorted(whole, key=lambda each: each.distance)[:NEAREST_VIEWS]:
        shafts[strip.view] += filter(None, [shaft_by_edges(strip, keyframes[strip.view])])
    if sum(map(len, shafts)) < 2:
        return rough
    fine = _fitted(Bearings.of(shafts, scene, signs=False), EDGE_NOISE_PX / scene.camera.focal)
    # Edges that lean far more than the outline does are another thing's: a stay, or the leg of a stand.
    borne_out = MOST_UNDERSTATED * max(float(rough.slope @ unit(fine.slope)), 0) + SCENE_TILT
    return replace(fine, slope=unit(fine.slope) * min(float(np.linalg.norm(fine.slope)), borne_out))


def _fitted(bearings: Bearings, end_noise: float) -> Tilt:
    """Each view shows the part of the lean that lies across it. The part along the road shows only from close by."""
    across = bearings.direction[:, ::-1] * (-1, 1)
    noise = np.hypot(end_noise / (bearings.high - bearings.low), VIEW_NOISE)
    weights = noise**-2
    for _ in range(5):
        covariance = np.linalg.inv((across.T * weights) @ across + np.eye(2) / USUAL_LEAN**2)
        lean = covariance @ (across.T * weights) @ bearings.tilt
        weights = 1 / (noise**2 + (across @ lean - bearings.tilt) ** 2)
    # What the two nearest views hardly show rests on the far ones, where a rail's leg or a tuft bends the outline.
    nearest = np.argsort(noise)[:2]
    tilts = bearings.tilt[nearest]
    shown = np.abs(tilts).max()
    lean *= min(MOST_EXTRAPOLATED * shown / max(float(np.linalg.norm(lean)), 1e-9), 1)
    return Tilt(lean, covariance + np.eye(2) * SCENE_TILT**2)


def with_lean(shape: AssetShape, bearings: Bearings, tilt: Tilt, ground_z: float) -> AssetShape:
    if tilt.least_deg < DRAWN_LEANING_DEG:
        return replace(shape, tilt=tilt)
    distance, _ = bearings.towards(shape.foot[:2])
    foot_z = min(shape.foot[2], ground_z)
    drop = float(np.median(bearings.origin[:, 2] + bearings.aimed * distance)) - foot_z
    # The ground's level is known no better than to 0.25 m.
    doubt = drop**2 * tilt.covariance + 0.25**2 * np.outer(tilt.slope, tilt.slope)
    foot = np.r_[shape.foot[:2] - tilt.slope * drop, foot_z]
    return AssetShape(foot, shape.top_z - foot_z, shape.width, shape.covariance + doubt, tuple(tilt.slope), tilt)
