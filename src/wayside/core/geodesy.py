"""Between WGS 84 and metres east and north of a nearby origin."""

from math import cos, radians, sin

import numpy as np
from pyproj import Geod

from wayside.core.arrays import Array, LatLons, interpolate_rows

WGS84 = Geod(ellps="WGS84")
LatLon = tuple[float, float]


def to_metres(lat_lon: LatLons, origin: LatLon) -> Array:
    """(N, 2) latitudes and longitudes to (N, 2) east and north."""
    lat, lon = (np.full(len(lat_lon), value) for value in origin)
    azimuth, _, distance = WGS84.inv(lon.tolist(), lat.tolist(), lat_lon[:, 1].tolist(), lat_lon[:, 0].tolist())
    return np.c_[np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))] * np.array(distance)[:, None]


def to_lat_lon(east_north: Array, origin: LatLon) -> Array:
    """The inverse of `to_metres`."""
    east, north = east_north[:, 0], east_north[:, 1]
    lat, lon = ([value] * len(east) for value in origin)
    lon, lat, _ = WGS84.fwd(lon, lat, np.degrees(np.arctan2(east, north)).tolist(), np.hypot(east, north).tolist())
    return np.c_[lat, lon]


def metres_per_degree(lat: float) -> tuple[float, float]:
    """North and east, for places a few metres apart."""
    squeeze = 1 - WGS84.es * sin(radians(lat)) ** 2
    return radians(WGS84.a * (1 - WGS84.es) / squeeze**1.5), radians(WGS84.a * cos(radians(lat)) / squeeze**0.5)


def step_lengths(lat_lon: LatLons) -> Array:
    """Metres between each point and the next."""
    if len(lat_lon) < 2:
        return np.zeros(0)
    return np.array(WGS84.line_lengths(lat_lon[:, 1].tolist(), lat_lon[:, 0].tolist()))


def in_space(lat_lon: LatLons) -> Array:
    """(N, 3) metres from the Earth's centre, in which near things are near all over a network."""
    lat, lon = np.radians(lat_lon).T
    radius = WGS84.a / np.sqrt(1 - WGS84.es * np.sin(lat) ** 2)
    return (radius * np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), (1 - WGS84.es) * np.sin(lat)])).T


def resampled(lat_lon: LatLons, step_m: float) -> Array:
    """A line's points at even steps of at most this."""
    along = np.r_[0, np.cumsum(step_lengths(lat_lon))]
    return interpolate_rows(np.linspace(0, along[-1], int(along[-1] / step_m) + 2), along, lat_lon)
