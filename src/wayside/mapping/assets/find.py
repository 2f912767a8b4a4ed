"""The posts, poles and signs of one stretch, one sighting each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Sighting
from wayside.core.keyframes import ClassMaps, Keyframe, Scene, is_moving
from wayside.core.labels import Kind
from wayside.mapping.assets.bearings import Bearings
from wayside.mapping.assets.detect import LIKELY, Detections, detect
from wayside.mapping.assets.lean import measure_tilt, with_lean
from wayside.mapping.assets.ranging import Ranger
from wayside.mapping.assets.stacks import NEAREST_VIEWS, nearest, parted, shares_of
from wayside.mapping.assets.strip import Strip, strips
from wayside.mapping.assets.triangulate import Crossing, crossings

NEAR_ENOUGH_M = 36
WORST_PLACE_M = 1.0
TALLEST_POST_M = 1.7
WEAKEST = 0.4
UNDER_A_SIGN = 0.62  # A sign vouches for a faint pole: enough to list it, but not to give it a condition.
CLOSEST_VIEWS = 4
BLUR_WINDOW_WIDTHS, MIN_BLURRED_HEIGHT_SHARE = 3, 0.4
# The bearings of an oncoming car's aerial or load cross too. What touches traffic to the last is faint.
ON_TRAFFIC, TOUCH_M, TOUCH_PX = 0.45, 0.45, 12


def find_assets(
    views: Sequence[Keyframe], scene: Scene, corridor_m: float, detected: Sequence[Detections] = ()
) -> tuple[Sighting, ...]:
    """`detected` is by view, and spares doing that again."""
    returns, detected = [view.returns() for view in views], detected or [detect(view.maps()) for view in views]
    # A whole stretch's maps take 300 MB, so they are held only for a laser.
    maps = [view.maps() for view in views] if (scanned := any(map(len, returns))) else []
    found: list[Sighting] = []
    for is_sign in (True, False):
        bearings = Bearings.of([each.plates if is_sign else each.shafts for each in detected], scene, signs=is_sign)
        ranger = Ranger(returns, [each.sign if is_sign else each.pole for each in maps], scene) if scanned else None
        for by_camera in crossings(bearings, scene.camera.focal):
            crossing = ranger.ranged(by_camera, is_sign=is_sign) if ranger else by_camera
            if not is_sign:
                tilt = measure_tilt(crossing.shape, crossing.bearings, views, scene)
                leaning = with_lean(crossing.shape, crossing.bearings, tilt, ground_z(crossing.shape, scene))
                crossing = Crossing(leaning, crossing.bearings)
            kind = _kind(crossing.shape, scene, found, is_sign=is_sign)
            if kind is None or not _well_placed(crossing, scene, corridor_m):
                continue
            sighting = _sighting(kind, crossing, scene, views)
            if not is_sign and holds_a_sign(sighting.shape, found):
                sighting = replace(sighting, strength=max(sighting.strength, min(2 * sighting.strength, UNDER_A_SIGN)))
            if sighting.strength >= WEAKEST and not any(_is_part_of(sighting, other) for other in found):
                found.append(sighting)
    found = [part for each in found for part in (_at_gaps(each, detected) if each.kind == Kind.SIGN else [each])]
    return tuple(sorted(found, key=lambda sighting: scene.path.locate(sighting.shape.foot[None])[0][0]))


def _at_gaps(stack: Sighting, detected: Sequence[Detections]) -> list[Sighting]:
    """Plates that touch are parted later, as they are named."""
    views = [(stack.boxes[at], detected[stack.views[at]].parts) for at in nearest(stack)[:NEAREST_VIEWS]]
    return parted(stack, [shares_of(box, [np.array(each.box) for each in parts]) for box, parts in views])


def ground_z(shape: AssetShape, scene: Scene) -> float:
    """The level of the road beside a shape."""
    nearest = np.linalg.norm(scene.centres[:, :2] - shape.foot[:2], axis=1).argmin()
    return float(scene.centres[nearest, 2] - scene.ground_m)


def holds_a_sign(pole: AssetShape, sightings: Sequence[Sighting]) -> bool:
    signs = (each.shape for each in sightings if each.kind == Kind.SIGN)
    return any(
        np.linalg.norm(sign.foot[:2] - pole.foot[:2]) < 0.5 and pole.foot[2] < sign.foot[2] < pole.top_z + 0.8
        for sign in signs
    )


def _kind(shape: AssetShape, scene: Scene, found: list[Sighting], *, is_sign: bool) -> Kind | None:
    """None for a shape that no asset has, such as a bracket in mid-air or something deep under the road."""
    foot, top = np.array([shape.foot[2], shape.top_z]) - ground_z(shape, scene)
    if is_sign:
        return Kind.SIGN if 0.2 < shape.width < 15 and 0.2 < shape.height < 8 and foot > -2 else None
    if not 0.045 < shape.width < 1 or shape.height < 0.45 or not -4 < foot < max(0.9, 0.7 * shape.height):
        return None
    signs = (other.shape for other in found if other.kind == Kind.SIGN)
    carries = any(np.linalg.norm(sign.foot[:2] - shape.foot[:2]) < 0.3 + sign.width / 2 for sign in signs)
    return Kind.POST if shape.height < TALLEST_POST_M and top < TALLEST_POST_M + 0.6 and not carries else Kind.POLE


def _well_placed(crossing: Crossing, scene: Scene, corridor_m: float) -> bool:
    shape = crossing.shape
    (along,), (offset,) = scene.path.locate(shape.foot[None])
    driven_through = abs(offset) < 0.8 and along < scene.path.length and shape.foot[2] < ground_z(shape, scene) + 2.5
    near = crossing.bearings.towards(shape.foot[:2])[0].min() < NEAR_ENOUGH_M
    placed = np.sqrt(np.trace(shape.covariance)) < WORST_PLACE_M + 0.3 * shape.width
    return near and abs(offset) <= corridor_m and not driven_through and placed


def _sighting(kind: Kind, crossing: Crossing, scene: Scene, keyframes: Sequence[Keyframe]) -> Sighting:
    """A real asset is detected best from nearby, whereas a trunk that passed for a pole is found out there."""
    bearings = crossing.bearings
    views = np.unique(bearings.view)
    parts = [bearings.box[bearings.view == view] for view in views]
    boxes = np.array([np.r_[part[:, :2].min(0), part[:, 2:].max(0)] for part in parts])
    nearest_first = sorted(strips(crossing.shape, scene, 2 * NEAR_ENOUGH_M), key=lambda strip: strip.distance)

    def is_missed(strip: Strip) -> bool:
        maps = keyframes[strip.view].maps()
        # Motion blur grows on approach, so it only explains the views after the last detection.
        is_blurred = kind == Kind.POST and strip.view > views[-1] and _is_motion_blurred(strip, maps)
        return not is_blurred and _is_a_miss(strip, kind, maps, scene)

    chances = [strip.view for strip in nearest_first if strip.view in views or is_missed(strip)][:CLOSEST_VIEWS]
    scores = [bearings.score[bearings.view == view].max(initial=0) for view in chances]
    strength = float(np.sum(scores) / CLOSEST_VIEWS)
    if all(
        _touches_traffic(box, crossing.shape, keyframes[view].maps())
        for view, box in zip(views[-3:], boxes[-3:], strict=True)
    ):
        strength = min(strength, ON_TRAFFIC)
    return Sighting(kind, crossing.shape, views, boxes, strength)


def _touches_traffic(box: Array, shape: AssetShape, maps: ClassMaps) -> bool:
    reach = max(TOUCH_M * (box[3] - box[1]) / shape.height, TOUCH_PX)
    left, top, right, bottom = (np.add(box, (-reach, 0, reach, reach)).clip(0) // 2).astype(int)
    return bool(is_moving(maps.labels[top : bottom + 1, left : right + 1]).mean() > 0.1)


def _is_a_miss(strip: Strip, kind: Kind, maps: ClassMaps, scene: Scene) -> bool:
    """No detection counts against a thing unless traffic, the picture's side or running into another explains it."""
    covered = is_moving(strip.read(maps.labels, strip.half_width)).mean() >= 0.3
    merged = (strip.read(maps.sign if kind == Kind.SIGN else maps.either, strip.half_width / 2) >= LIKELY).mean() >= 0.7
    return not covered and not merged and bool(scene.camera.clears(strip.box, 0.5))


def _is_motion_blurred(strip: Strip, maps: ClassMaps) -> bool:
    """Return whether part of a post is segmented at its full width or more. Blur makes it too wide for a shaft."""
    is_likely = strip.read(maps.either, BLUR_WINDOW_WIDTHS * strip.half_width) >= LIKELY
    return bool((is_likely.mean(1) * BLUR_WINDOW_WIDTHS >= 1).mean() >= MIN_BLURRED_HEIGHT_SHARE)


def _is_part_of(part: Sighting, whole: Sighting) -> bool:
    """Whether a weaker crossing is only another piece of a stronger one."""
    a, b = part.shape, whole.shape
    if (part.kind == Kind.SIGN) != (whole.kind == Kind.SIGN):
        # A shaft that reaches neither above nor below a board is its edge.
        on_it = np.linalg.norm(a.foot[:2] - b.foot[:2]) < b.width / 2 + 0.3
        return bool(
            whole.kind == Kind.SIGN and on_it and b.width > 2 * a.width and a.shared_height(b) > 0.85 * a.height
        )
    # Something faint at the foot of a clear asset borrows from it, as a trunk beside a lamp post does.
    least_m = 0.15 if part.strength > whole.strength - 0.2 else 0.35
    spread = a.covariance + b.covariance + np.eye(2) * max(least_m, max(a.width, b.width) / 4) ** 2
    offset = a.foot[:2] - b.foot[:2]
    level = part.kind != Kind.SIGN or a.level_with(b)
    return bool(level and offset @ np.linalg.solve(spread, offset) < 9)
