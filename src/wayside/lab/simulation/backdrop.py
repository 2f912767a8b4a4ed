"""The ground and the sky of a simulated road."""

from functools import cache

import cv2
import numpy as np

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.labels import Label
from wayside.lab.simulation.road import LANE_M, Road
from wayside.lab.simulation.sprites import fractal, noise, pick
from wayside.lab.simulation.terrain import reach_of

TEXEL_M = 0.04
TILE_ALONG, TILE_ACROSS = 3072, 1024
PAVED_M = LANE_M + 0.55
SKY_PX_PER_RADIAN, SKY_HEIGHT, SKY_WIDTH = 600, 400, 2048
COLUMN_STEP = 8
LEVELS = 8
STEEPEST_RAY = 3


class Backdrop:
    def __init__(self, road: Road, cloud: float) -> None:
        self.road = road
        tile = _ground_tile(np.random.default_rng([road.seed, 2]))
        # Distance squeezes the ground far more along the road than across it.
        sizes = [(TILE_ACROSS >> level // 2, TILE_ALONG >> level) for level in range(LEVELS)]
        self.ground = [cv2.resize(tile, size, interpolation=cv2.INTER_AREA) for size in sizes]
        self.sky, self.sky_labels = _sky(road.seed, cloud)

    def draw(self, camera: Camera, rotation: Array, centre: Array) -> tuple[Array, Array, Array]:
        """A picture, its labels, and for every few columns how far off the ground is in each row."""
        rays = _rays(camera) @ rotation.T
        heading = np.arctan2(*rotation[:2, 2])
        azimuth = (np.arctan2(rays[..., 0], rays[..., 1]) - heading + np.pi) % (2 * np.pi) + heading - np.pi
        slope = np.clip(rays[..., 2] / np.hypot(rays[..., 0], rays[..., 1]), -STEEPEST_RAY, STEEPEST_RAY)
        reach, skyline = reach_of(azimuth, slope, centre, self.road.height_at)
        picture, labels = (
            np.zeros((camera.height, camera.width, 3), np.uint8),
            np.zeros((camera.height, camera.width), np.uint8),
        )
        sky, ground = _rows(slope > skyline - 0.01), _rows(slope < skyline)
        if sky:
            # Seen from a hill, the far woods go on below the horizon.
            rise = np.where(slope > 0, slope, np.abs(slope % 0.04 - 0.02))[sky]
            x, y = (
                _widened(SKY_WIDTH / 2 + azimuth[sky] * SKY_PX_PER_RADIAN),
                _widened(SKY_HEIGHT - rise * SKY_PX_PER_RADIAN),
            )
            picture[sky] = cv2.remap(self.sky, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            labels[sky] = cv2.remap(self.sky_labels, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        if ground:
            east, north = (centre[at] + (reach * turn(azimuth))[ground] for at, turn in enumerate((np.sin, np.cos)))
            along, across = self.road.coordinates(east, north)
            along -= np.floor(centre[1] / (TILE_ALONG * TEXEL_M)) * TILE_ALONG * TEXEL_M
            below, paved = _widened((slope - skyline)[ground]) < 0, np.abs(_widened(across)) < PAVED_M
            self._pave(picture[ground], below, along, across)
            np.copyto(labels[ground], np.uint8(Label.VEGETATION), where=below)
            np.copyto(labels[ground], np.uint8(Label.GROUND), where=below & paved)
        return picture, labels, np.where(slope < skyline, reach, np.inf)

    def _pave(self, picture: Array, below: Array, along: Array, across: Array) -> None:
        """Each part of the ground takes the tile that is as coarse as its pixels are."""
        footprint = np.abs(np.diff(along, axis=0, append=along[-1:])) / TEXEL_M
        levels = np.log2(footprint + 1e-9).clip(0, LEVELS - 1).astype(np.uint8)
        width = np.abs(across)
        across = np.where(width > 20, 10 + np.abs(width % 20 - 10), across)  # Beyond the tile, its grass repeats.
        has_ground = below[:, ::COLUMN_STEP] | below[:, COLUMN_STEP - 1 :: COLUMN_STEP]
        for level, tile in enumerate(self.ground):
            if rows := _rows(used := (levels == level) & has_ground):
                x = _widened((across[rows] / (TILE_ACROSS * TEXEL_M) + 0.5) * tile.shape[1] - 0.5)
                y = _widened(along[rows] / (TILE_ALONG * TEXEL_M) * tile.shape[0] - 0.5)
                band = cv2.remap(tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
                cv2.copyTo(band, (below[rows] & used[rows].repeat(COLUMN_STEP, axis=1)).view(np.uint8), picture[rows])


def _rows(mask: Array) -> slice | None:
    used = np.flatnonzero(mask.any(1))
    return slice(used[0], used[-1] + 1) if len(used) else None


def _widened(values: Array) -> Array:
    return cv2.resize(values.astype(np.float32), (values.shape[1] * COLUMN_STEP, len(values)))


@cache
def _rays(camera: Camera) -> Array:
    columns = (np.arange(camera.width // COLUMN_STEP) + 0.5) * COLUMN_STEP - 0.5
    return camera.rays(np.stack(np.meshgrid(columns, np.arange(camera.height)), axis=-1))


def _ground_tile(random: np.random.Generator) -> Array:
    shape = TILE_ALONG, TILE_ACROSS
    across = np.abs(np.arange(TILE_ACROSS) - TILE_ACROSS / 2 + 0.5) * TEXEL_M
    patches, grain = fractal(random, *shape, 120, stretch=2), noise(random, *shape, 2.5)
    dryness = 1 + 0.13 * noise(random, *shape, 50)[..., None] * np.array((0.4, 0.3, 1), np.float32)
    tile = np.array(pick(random, [(55, 120, 95), (65, 125, 120)]), np.float32) * dryness
    tile *= np.exp(0.16 * patches + 0.17 * grain)[..., None]
    asphalt = random.uniform(85, 125) * np.exp(0.05 * patches + 0.05 * grain)
    dashes = (np.arange(TILE_ALONG) % 256 < 90)[:, None] & (across < 0.07)
    asphalt = np.where(dashes | (np.abs(across - LANE_M) < 0.09), 215 + 9 * grain, asphalt)
    paved = across < PAVED_M + 0.05 * noise(random, *shape, 8)
    return np.clip(np.where(paved[..., None], asphalt[..., None], tile), 0, 255).astype(np.uint8)


def _sky(seed: int, cloud: float) -> tuple[Array, Array]:
    """A panorama whose wooded hills stay from day to day while its clouds change."""
    land, weather = np.random.default_rng([seed, 3]), np.random.default_rng([seed, 4, round(cloud * 1000) % 10_000])
    height = np.linspace(1, 0, SKY_HEIGHT)[:, None]
    clear = np.array((240, 218, 200)) + height[..., None] ** 0.6 * (-10, -55, -85)
    cover = np.clip(cloud + 0.5 * fractal(weather, SKY_HEIGHT, SKY_WIDTH, 300, stretch=0.3), 0, 1)[..., None]
    sky = clear * (1 - cover) + 228 * cover
    hills = height * SKY_HEIGHT < 24 + 8 * noise(land, 1, SKY_WIDTH, 170) + 1.5 * fractal(land, 1, SKY_WIDTH, 16)
    woods = np.exp(0.13 * fractal(land, SKY_HEIGHT, SKY_WIDTH, 12))[..., None] * (90, 108, 82)
    picture = np.clip(np.where(hills[..., None], woods, sky), 0, 255).astype(np.uint8)
    return picture, np.where(hills, Label.VEGETATION, Label.SKY).astype(np.uint8)
