"""Where an asset stands on the map, and how tall it is."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, sqrt
from operator import mul
from statistics import fmean, median

from wayside.change.evidence import Sighted, Visit
from wayside.core.geodesy import metres_per_degree
from wayside.core.labels import Kind
from wayside.mapping.assets.triangulate import TALL_M

GPS_ERROR_M = 3.0
SHARED_ERROR_M = 0.5  # What every drive gets wrong alike, as by echoes off one wall.
PRIOR_DRIVES = 2  # How many drives it takes for their scatter to count as much as `GPS_ERROR_M`.
FOCAL_ERROR = 0.1  # It stretches offsets from the road, and is the same in every pass. A laser has none.


def on_map(visits: Sequence[Visit]) -> tuple[float | None, float | None, float | None]:
    """The mean of the passes' positions, in which one that strays counts less, and its root mean square error.

    A pass counts even if it could not see the asset, so that neighbours share one GPS error and keep their spacing.
    """
    located = [(visit.drive, spot, spot.lat_lon) for visit in visits if (spot := visit.evidence.spot) and spot.lat_lon]
    if not located:
        return None, None, None
    _, first, origin = located[0]
    if all(spot.stated_error_m for _, spot, _ in located):
        return *origin, first.stated_error_m
    passes = Counter(drive for drive, _, _ in located)  # Those of one drive share much of its GPS's error.
    usual = [passes[drive] * GPS_ERROR_M**2 + spot.variance_m2 for drive, spot, _ in located]
    # East and north as complex numbers: this runs for every asset, and NumPy is slow on so few.
    north_m, east_m = metres_per_degree(origin[0])
    metres = [
        complex(((lon - origin[1] + 180) % 360 - 180) * east_m, (lat - origin[0]) * north_m)
        for *_, (lat, lon) in located
    ]
    weights = [1 / each for each in usual]
    for _ in range(5):
        mean = sum(map(mul, weights, metres, strict=True)) / sum(weights)
        misses = [abs(each - mean) ** 2 for each in metres]
        weights = [variance / (variance + miss / 2) ** 2 for variance, miss in zip(usual, misses, strict=True)]
    lat, lon = origin[0] + mean.imag / north_m, (origin[1] + mean.real / east_m + 180) % 360 - 180
    drives = sum(GPS_ERROR_M**2 / each for each in usual)
    weights = [1 / (variance + miss / 2) for variance, miss in zip(usual, misses, strict=True)]  # A stray still warns.
    scatter = sum(map(mul, weights, misses, strict=True)) / sum(weights) * drives
    variance = (PRIOR_DRIVES * GPS_ERROR_M**2 + scatter) / (PRIOR_DRIVES + max(drives - 1, 0)) / drives
    offset_m = fmean(abs(spot.offset_m) * (not spot.by_lidar) for _, spot, _ in located)
    return round(lat, 7), round(lon, 7), round(hypot(sqrt(variance), SHARED_ERROR_M, FOCAL_ERROR * offset_m), 1)


def height_m(sightings: Sequence[Sighted], kind: Kind) -> float | None:
    """Of its top above the road. Leaves hide the top of a tall pole from some lanes, so there the highest counts."""
    if not (heights := [each.height_m for each in sightings if each.height_m is not None]):
        return None
    return round(max(heights) if kind == Kind.POLE and min(heights) > TALL_M else median(heights), 1)
