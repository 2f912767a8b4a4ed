"""Where the car stood. Its GPS wanders meanwhile, by more than a turn at a junction takes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import find_objects, label

from wayside.core.arrays import Array, Mask, interpolate_rows, path_lengths
from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.inputs.gps.track import Track

CREEPING_M_S, OVER_S = 2.5, 2
SHORTEST_S, WIDEST_M = 10, 30
STRAIGHTNESS = 0.6  # A queue gets further than this share of the way that it goes.


def _stops(track: Track) -> Iterator[tuple[slice, Array]]:
    """Each with its fixes in metres from its first."""
    origin, time_s = tuple(track.lat_lon[0]), track.time_s
    metres = to_metres(track.lat_lon, origin)
    behind, ahead = (interpolate_rows(time_s + step, time_s, metres) for step in (-OVER_S, OVER_S))
    for (span,) in find_objects(label(np.linalg.norm(ahead - behind, axis=1) < 2 * OVER_S * CREEPING_M_S)[0]):
        if np.ptp(time_s[span]) >= SHORTEST_S and np.linalg.norm(np.ptp(metres[span], axis=0)) <= WIDEST_M:
            yield span, to_metres(track.lat_lon[span], tuple(track.lat_lon[span.start]))


def standing(track: Track, time_s: Array) -> Mask:
    """At each of these times, whether it stood or crept."""
    edges = np.ravel([track.time_s[[span.start, span.stop - 1]] for span, _ in _stops(track)])
    return np.searchsorted(edges, time_s) % 2 == 1


def without_wandering(track: Track) -> Track:
    lat_lon = track.lat_lon.copy()
    for span, metres in _stops(track):
        if np.linalg.norm(metres[-1]) < STRAIGHTNESS * path_lengths(metres)[-1]:
            straight = interpolate_rows(track.time_s[span], track.time_s[span][[0, -1]], metres[[0, -1]])
            lat_lon[span] = to_lat_lon(straight, tuple(lat_lon[span.start]))
    return replace(track, lat_lon=lat_lon)
