"""Which sighting is which asset."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from wayside.change.references import Expected
from wayside.change.thresholds import Thresholds
from wayside.core.digest import AssetShape, Digest, Sighting
from wayside.core.labels import NO_ASSET, Kind
from wayside.mapping.assets.detect import SLENDER
from wayside.mapping.assets.find import holds_a_sign

LONGEST_ARM_M = 5


def pair(expected: Sequence[Expected], digest: Digest, known: Mapping[int, int], limits: Thresholds) -> dict[int, int]:
    """For each asset that is sighted, its sighting's number: those `known`, and the likeliest pairing of the rest."""
    assets = [each for each in expected if each.place.registered and each.asset not in known]
    free = [
        number
        for number, each in enumerate(digest.sightings)
        if number not in known.values() and not _is_likely_no_asset(each, limits)
    ]
    costs = np.reshape(
        [_mismatch(digest.sightings[at], each) for each in assets for at in free], (len(assets), len(free))
    )
    pairs = zip(*linear_sum_assignment(costs.clip(max=2 * limits.gate)), strict=True)
    return {**known, **{assets[row].asset: free[column] for row, column in pairs if costs[row, column] < limits.gate}}


def _is_likely_no_asset(sighting: Sighting, limits: Thresholds) -> bool:
    """A faint trunk near the place of a lost pole must not pass for it. The place is then judged as if unsighted."""
    return sighting.strength < limits.firm_strength and sighting.looks.get(NO_ASSET, 0) >= limits.no_asset


def is_new(sighting: Sighting, expected: Sequence[Expected], digest: Digest, limits: Thresholds) -> bool:
    """The gate is a little wider than for pairing: a doubtful sighting had better be lost than be a second asset."""
    worth = sighting.worth
    return (
        sighting.strength >= limits.firm_strength
        and (worth >= limits.least_worth or holds_a_sign(sighting.shape, digest.sightings))
        and is_owned(sighting, digest, limits.seam_m)
        and all(
            _mismatch(sighting, each) >= limits.gate * (1.25 if each.place.registered else 0.75) for each in expected
        )
    )


def is_owned(sighting: Sighting, digest: Digest, seam_m: float) -> bool:
    """What lies in the lead-in, or past the end, is seen better by the stretch before or after."""
    along, _ = digest.scene.path.station(sighting.shape.foot)
    return along > digest.lead_in_m - seam_m and (digest.is_last or along < digest.scene.path.length + seam_m)


def support_of(sign: Sighting, sighted: Mapping[int, int], digest: Digest) -> int | None:
    """The nearest pole that stands level with a sign and reaches up to its stack."""
    plate, path, options = sign.shape, digest.scene.path, []
    lowest_z = min(each.shape.foot[2] for each in digest.sightings if (each.shape.foot[:2] == plate.foot[:2]).all())
    for asset, number in sighted.items():
        if (pole := digest.sightings[number]).kind != Kind.SIGN:
            along, across = np.abs(np.subtract(path.station(plate.foot), path.station(pole.shape.foot)))
            arm = LONGEST_ARM_M if pole.shape.top_z >= plate.middle[2] and plate.width > 2 else 0.4
            if along < 1 + plate.width / 3 and across < plate.width / 2 + arm and pole.shape.top_z > lowest_z - 1.2:
                options.append((np.hypot(along, across), asset))
    return min(options)[1] if options else None


def carries_a_sign(number: int, digest: Digest) -> bool:
    """A sign vouches for one pole only."""
    signs = [each for each in digest.sightings if holds_a_sign(digest.sightings[number].shape, [each])]
    return any(support_of(sign, {at: at for at in range(len(digest.sightings))}, digest) == number for sign in signs)


def _is_one_slat(first: AssetShape, second: AssetShape) -> bool:
    """A narrow plate, such as a road-works beacon, may pass for a post on one day and for a sign on the next."""
    return all(SLENDER * each.width <= each.height < 1.4 * first.shared_height(second) for each in (first, second))


def _mismatch(sighting: Sighting, expected: Expected) -> float:
    """In standard deviations."""
    is_sign, seen, place = sighting.kind == Kind.SIGN, sighting.shape, expected.place.shape
    if is_sign != (expected.reference.sighting.kind == Kind.SIGN) and not _is_one_slat(seen, place):
        return np.inf
    if is_sign and expected.place.registered and not seen.level_with(place):
        return np.inf
    offset = seen.foot[:2] - place.foot[:2]
    covariance = seen.covariance + place.covariance + np.eye(2) * (0.15 * max(seen.width, place.width)) ** 2
    # Of the plates on one pole, the one at the same height.
    apart = (seen.middle[2] - place.middle[2]) / max(seen.height, place.height) * is_sign * expected.place.registered
    return float(np.sqrt(offset @ np.linalg.solve(covariance, offset)) + abs(apart))
