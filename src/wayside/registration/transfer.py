"""Transferring a shape from one stretch's scene into another's."""

from dataclasses import dataclass, replace

import numpy as np

from wayside.core.arrays import Array, interpolate_rows
from wayside.core.digest import AssetShape, Digest, Tilt
from wayside.core.geodesy import to_metres
from wayside.registration.fit import moved
from wayside.registration.register import GPS_REACH_M, SAME_WAY
from wayside.registration.transforms import Registration

SEEN_FROM_M = 12  # An asset is seen best from about this far back, so the fit there is the one that counts.
WELL_REGISTERED_WITHIN_M, REGISTERED_WITHIN_M = 16, 26
GUESSED_WITHIN_M = 60
GUESS_M = 4
SAME_ROAD_M = 12
IN_SIGHT_BEYOND_END_M = 40


@dataclass(frozen=True)
class Transferred:
    shape: AssetShape
    # Of the registration there. It is 0 where the place is only a guess, from GPS or from a fit further on.
    score: float
    by_pictures: bool = True  # If not, by the assets' pattern: enough to know an asset again, not to miss it.
    same_way: bool = True

    @property
    def registered(self) -> bool:
        return self.score > 0


def viewpoint(shape: AssetShape, source: Digest) -> float:
    """Along the source's path."""
    return float(np.clip(source.scene.path.station(shape.foot)[0] - SEEN_FROM_M, 0, source.scene.path.length))


def reach_m(shape: AssetShape, source: Digest, registration: Registration) -> float:
    """From the viewpoint to the nearest anchor. Those lie where the target drove, so only their chainage counts."""
    along, _ = source.scene.path.locate(registration.places)
    return float(np.abs(along - viewpoint(shape, source)).min(initial=np.inf))


def is_registered(shape: AssetShape, source: Digest, registration: Registration) -> bool:
    return reach_m(shape, source, registration) <= REGISTERED_WITHIN_M


def transfer(shape: AssetShape, source: Digest, target: Digest, registration: Registration) -> Transferred | None:
    """For a target that `goes_the_same_way`. None if it did not come by the shape."""
    path = source.scene.path
    along, offset = path.station(shape.foot)
    seen_from = interpolate_rows(viewpoint(shape, source), path.along, path.points)
    if (reach := reach_m(shape, source, registration)) <= REGISTERED_WITHIN_M:
        stretched = max(reach / WELL_REGISTERED_WITHIN_M, 1)
        place = _through(registration, shape, seen_from, path.direction_at(along), abs(offset), target, stretched)
    elif reach <= GUESSED_WITHIN_M:
        place = Transferred(_guessed(shape, moved(registration.transform_at(seen_from), shape.foot)), 0)
    elif source.origin and target.origin:
        place = Transferred(_guessed(shape, by_gps(shape.foot, source, target)), 0)
    else:
        return None
    there, aside = target.scene.path.station(place.shape.foot)
    beyond = IN_SIGHT_BEYOND_END_M if place.registered else SEEN_FROM_M * target.is_last
    # Where only GPS speaks, a pass that kept further off was on another road.
    beside = place.registered or not (source.origin and target.origin) or abs(aside - offset) < SAME_ROAD_M
    return place if 0 < there < target.scene.path.length + beyond and abs(aside) < GPS_REACH_M and beside else None


def may_come_by(shape: AssetShape, source: Digest, target: Digest) -> bool:
    """As far as GPS can tell, which spares registering."""
    if not (source.origin and target.origin):
        return True
    along, aside = target.scene.path.station(by_gps(shape.foot, source, target))
    return abs(aside) < 2 * GPS_REACH_M and 0 < along + GPS_REACH_M < target.scene.path.length + 3 * GPS_REACH_M


def by_gps(point: Array, source: Digest, target: Digest) -> Array:
    assert source.origin and target.origin
    return point + np.r_[to_metres(np.array([source.origin]), target.origin)[0], 0]


def goes_the_same_way(shape: AssetShape, source: Digest, target: Digest) -> bool:
    """Near the shape, as far as GPS can tell."""
    if not (source.origin and target.origin):
        return True
    ours, theirs = (
        each.scene.path.direction_at(each.scene.path.station(foot)[0])
        for each, foot in ((source, shape.foot), (target, by_gps(shape.foot, source, target)))
    )
    return bool(ours @ theirs > SAME_WAY)


def _guessed(shape: AssetShape, foot: Array) -> AssetShape:
    return replace(shape, foot=foot, covariance=np.eye(2) * GUESS_M**2)


def _through(
    registration: Registration, shape: AssetShape, seen_from: Array, ahead: Array, offset: float, target: Digest,
    stretched: float,
) -> Transferred:  # fmt: skip
    """A fit that is `stretched` beyond its own window, as where a lorry fills the pictures, is so much less sure."""
    weights, transform = registration.weights(seen_from), registration.transform_at(seen_from)
    score = float(weights @ registration.scores) / stretched**2
    foot = moved(transform, shape.foot)
    # The anchors' disagreement, and a floor for what they all get wrong together.
    scatter = np.array([moved(each, shape.foot) - foot for each in registration.transforms])[:, :2]
    along = np.outer(ahead, ahead)
    lanes_apart_m = abs(target.scene.path.station(moved(transform, seen_from))[1])
    across_m = 0.07 + 0.012 * offset + 0.025 * lanes_apart_m
    floor = along * (0.25 + 0.025 / score) ** 2 + (np.eye(2) - along) * (stretched * across_m) ** 2
    plan, scale = transform[:2, :2], float(np.linalg.norm(transform[:3, 2]))
    covariance = plan @ (shape.covariance + floor) @ plan.T + (scatter.T * weights) @ scatter
    turn = plan / scale
    tilt = shape.tilt and Tilt(turn @ shape.tilt.slope, turn @ shape.tilt.covariance @ turn.T)
    return Transferred(
        AssetShape(foot, shape.height * scale, shape.width * scale, covariance, tuple(turn @ shape.lean), tilt), score
    )
