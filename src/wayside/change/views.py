"""What one keyframe shows where an asset should be: an occlusion, an answer of the detector, or nothing."""

from dataclasses import dataclass

import numpy as np

from wayside.change.beams import Beams, beams_at
from wayside.change.thresholds import Thresholds
from wayside.core.arrays import Array, Pixels
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.findings import Reason
from wayside.core.keyframes import Scene, is_moving
from wayside.core.labels import Label
from wayside.mapping.assets.detect import LIKELY
from wayside.mapping.assets.find import ground_z
from wayside.mapping.assets.strip import Strip
from wayside.registration.correspondence import cells_of, features_at

SHARED_ALONG = 0.5
FLANK_PX, SPILL_PX = 32, 12
LANDMARK_REACH_PX = 12


@dataclass(frozen=True)
class ViewEvidence:
    strip: Strip
    occluder: Reason | None  # Or poor light.
    answered: bool  # The detector found something of the asset's kind and width.
    silent: bool  # It found next to nothing, of any width.
    shared: bool  # Another asset lies where it would, so that an answer could be either's.
    crowded: bool
    leafy: bool
    beams: Beams


def look_at(
    strip: Strip, shape: AssetShape, digest: Digest, rivals: list[Sighting], limits: Thresholds, *, is_sign: bool
) -> ViewEvidence:
    """`rivals` are the sightings of its kind that other assets have taken."""
    view = digest.keyframes[strip.view]
    maps = view.maps()
    reach = strip.half_width + limits.search * strip.doubt + 2
    likely = strip.read(maps.sign if is_sign else maps.either, reach) >= LIKELY
    rivalled = in_boxes(strip.pixels(reach, likely.shape[1]), strip.view, rivals)
    core = np.abs(np.linspace(-reach, reach, likely.shape[1])) <= strip.half_width + strip.doubt / 2 + 1
    shared = ((likely & rivalled)[:, core].mean(1) > 0.2).mean() > SHARED_ALONG
    crowded = bool(in_boxes(strip.pixels(reach + SPILL_PX, 15), strip.view, rivals).any(1).mean() > SHARED_ALONG)
    found_px = (likely & ~rivalled).mean(1) * 2 * reach
    answered = (found_px > (1.0 if is_sign else 0.6) * strip.half_width).mean() >= (
        0.5 if is_sign else limits.answers_along
    )
    stirs = found_px > (0.5 * strip.half_width if is_sign else 0)
    silent = stirs.mean() < limits.answers_along

    labels = strip.read(maps.labels, strip.half_width + strip.doubt + 2)
    grey = view.get_grey_image()[::2, ::2]
    dark, bright = np.percentile(strip.read(grey, reach + FLANK_PX), (80, 20))
    beams = beams_at(shape, strip.view, view.returns(), digest, limits.search)
    occluder, leafy = None, bool((labels == Label.VEGETATION).mean() > 0.5)
    if in_traffic(strip, digest, limits):
        occluder = (
            Reason.VEHICLE if (labels == Label.VEHICLE).sum() >= (labels == Label.PERSON).sum() else Reason.PERSON
        )
    elif answered or beams in (Beams.STRUCK, Beams.PASSED):
        pass
    elif beams == Beams.UNTELLING and (dark < limits.darkest or bright > limits.brightest):
        occluder = Reason.POOR_LIGHT
    elif beams == Beams.BLOCKED or _behind_landmarks(strip, shape, digest.scene) > limits.covered_by_scenery:
        occluder = Reason.VEGETATION if leafy else Reason.STRUCTURE
    return ViewEvidence(
        strip, occluder, bool(answered and not silent), bool(silent), bool(shared), crowded, leafy, beams
    )


def in_traffic(strip: Strip, digest: Digest, limits: Thresholds) -> bool:
    labels = strip.read(digest.keyframes[strip.view].maps().labels, strip.half_width + strip.doubt + 2)
    return bool(is_moving(labels).mean() > limits.covered_by_traffic)


def in_boxes(pixels: Pixels, view: int, sightings: list[Sighting]) -> Array:
    boxes = np.reshape(
        [each.boxes[at] for each in sightings for at in np.flatnonzero(each.views == view)], (-1, 1, 1, 4)
    )
    return np.any(((pixels >= boxes[..., :2] - 3) & (pixels <= boxes[..., 2:] + 3)).all(-1), axis=0)


def _behind_landmarks(strip: Strip, shape: AssetShape, scene: Scene) -> float:
    """Of the strip's parts that have a landmark close by in the picture, the share where it is clearly nearer."""
    about = (scene.seen_in[:, 0] <= strip.view + 2) & (scene.seen_in[:, 1] >= strip.view - 2)
    seen = scene.in_view(strip.view, scene.landmarks[about])
    standing = scene.landmarks[about, 2] > ground_z(shape, scene) + 0.3
    visible = scene.camera.sees(seen)
    close = (
        np.linalg.norm(strip.axis[:, None] - scene.camera.project(seen[visible]), axis=2)
        < strip.half_width + LANDMARK_REACH_PX
    )
    nearer = (standing & (seen[:, 2] < 0.85 * scene.in_view(strip.view, shape.middle)[2] - 1))[visible]
    blocked = (close & nearer).sum(1) > close.sum(1) / 2
    return float(blocked.sum() / max(close.any(1).sum(), len(blocked) / 2))


def contrast(strip: Strip, digest: Digest, shifts_px: Array) -> Array:
    """(shifts, S, C): how the features on the strip differ from those beside it, were it shifted sideways."""
    features = digest.keyframes[strip.view].features()
    flank = strip.half_width + FLANK_PX
    across = shifts_px[:, None, None] + np.array([0, -flank, flank])
    pixels = strip.axis[:, None] + across[..., None] * (1, 0)
    on, left, right = np.moveaxis(features_at(features, cells_of(pixels, features, digest.scene.camera)), 2, 0)
    return on - (left + right) / 2


def resemblance(strip: Strip, digest: Digest, own_strip: Strip, own_digest: Digest, limits: Thresholds) -> float:
    """About 1 if the spot stands out from its surroundings as the asset does in its own pass, and 0 if not at all."""
    maps = own_digest.keyframes[own_strip.view].maps()
    # Only the parts that were in view there: leaves in front of a pole stay when the pole goes.
    showing = own_strip.read(np.maximum(maps.pole, maps.sign), own_strip.half_width + 2).max(1) >= LIKELY
    showing |= not showing.any()  # The detector never saw one that a person marked.
    _, here, there = np.intersect1d(strip.heights, own_strip.heights, return_indices=True)
    here, there = here[showing[there]], there[showing[there]]
    if len(here) < 2:
        return np.nan
    own = contrast(own_strip, own_digest, np.zeros(1))[0, there].mean(0)
    found = contrast(strip, digest, np.linspace(-limits.search, limits.search, 7) * strip.doubt)[:, here].mean(1)
    return float((found @ own).max() / max(own @ own, 1e-6))
