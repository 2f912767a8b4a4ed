"""What the camera sees on one day."""

from dataclasses import dataclass

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Labels
from wayside.core.camera import Camera
from wayside.lab.simulation import weather
from wayside.lab.simulation.backdrop import COLUMN_STEP, Backdrop
from wayside.lab.simulation.day import Day
from wayside.lab.simulation.painter import paint
from wayside.lab.simulation.road import SCENERY_BEYOND_M, Panel, Road
from wayside.lab.simulation.weather import Weather

NEAREST_M, BEHIND_M, NO_CREST_WITHIN_M = 1.0, 3, 30
SUN = np.array([0.3, 1, 0.13])  # Ahead, over the right verge.
WIPE_EVERY_S = 1.6


@dataclass(frozen=True)
class Shot:
    picture: Image
    labels: Labels
    rotation: Array
    centre: Array
    panels: list[Panel]


class Renderer:
    def __init__(self, road: Road, day: Day) -> None:
        self.road, self.day = road, day
        self.backdrop = Backdrop(road, day.cloud)
        self.standing = road.scenery + [
            panel
            for asset in road.assets
            for panel in (day.mishaps[asset.name].panels if asset.name in day.mishaps else [asset.panel])
        ]
        self.standing += road.long_grass(day.grass_m) if day.grass_m else []
        self.levels = [road.height_at(panel.ends) for panel in self.standing]
        self.places = np.array([panel.ends.mean(0) for panel in self.standing])
        self.pinhole, self.bending = _pinhole_for(day.camera)

    def shoot(self, time_s: float) -> Shot:
        rotation, centre = self.day.pose(self.road, time_s)
        picture, labels, ground_m = self.backdrop.draw(self.pinhole, rotation, centre)
        ahead = np.array([np.sin(heading := np.arctan2(*rotation[:2, 2]) - self.day.mount[1]), np.cos(heading)])
        depths = (self.places - centre[:2]) @ ahead
        shown = [index for index in np.argsort(-depths) if -BEHIND_M < depths[index] < SCENERY_BEYOND_M]
        panels, levels = [self.standing[index] for index in shown], [self.levels[index] for index in shown]
        # Lorries go on last: they are on the road, so nothing beside it can stand in front of them.
        for lorry in sorted(self.day.lorries, key=lambda lorry: -lorry.hides.along_m):
            flank, rear = lorry.panels(self.road, self.day.along(time_s))
            if np.linalg.norm(rear.ends[0] - centre[:2]) < SCENERY_BEYOND_M:
                panels += [flank, rear]
                levels += [self.road.height_at(each.ends) for each in (flank, rear)]
        for panel, level in zip(panels, levels, strict=True):
            _paint_panel(picture, labels, ground_m, panel, level, self.pinhole, rotation, centre)
        if self.bending is not None:
            picture = cv2.remap(picture, self.bending, None, cv2.INTER_LINEAR)
            labels = cv2.remap(labels, self.bending, None, cv2.INTER_NEAREST)
        picture = cv2.transform(cv2.GaussianBlur(picture, (3, 3), 0.55), np.diag(self.day.light))
        return Shot(self._in_weather(picture, rotation, time_s), labels, rotation, centre, panels)

    def _in_weather(self, picture: Image, rotation: Array, time_s: float) -> Array:
        match self.day.weather:
            case Weather.LOW_SUN:
                return weather.dazzled(picture, self.day.camera.project(SUN @ rotation))
            case Weather.DUSK:
                return weather.at_dusk(picture, np.random.default_rng([self.road.seed, 8, round(1000 * time_s)]))
            case Weather.RAIN:
                wipes, since = divmod(time_s / WIPE_EVERY_S, 1)
                return weather.rained_on(
                    picture, np.random.default_rng([self.road.seed, 9, int(wipes)]), 0.3 + 0.7 * since
                )
        return picture


def _pinhole_for(camera: Camera) -> tuple[Camera, Array | None]:
    """Flat sprites are painted for a lens that keeps lines straight. Gives it, and where each real pixel lies in it."""
    if not camera.distortion:
        return camera, None
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))
    focal = 0.9 * camera.focal
    width, height = (16 * np.ceil(np.abs(rays[..., :2]).max((0, 1)) * focal / 8 + 0.25)).astype(int).tolist()
    pinhole = Camera(width, height, focal, (width - 1) / 2, (height - 1) / 2)
    return pinhole, pinhole.project(rays).astype(np.float32)


def _paint_panel(
    picture: Image, labels: Labels, ground_m: Array, panel: Panel, level: Array, camera: Camera, rotation: Array,
    centre: Array,
) -> None:  # fmt: skip
    """`level` is that of the ground at the panel's ends."""
    feet = np.column_stack((panel.ends, level + panel.lift_m)) - centre
    rise = np.multiply(panel.up, panel.sprite.height_m)
    left, right = feet @ rotation[:, 2] + min(rise @ rotation[:, 2], 0)
    if max(left, right) <= NEAREST_M:
        return
    cut = 0.0 if min(left, right) >= NEAREST_M else (NEAREST_M - left) / (right - left)
    columns = (0.0, cut) if right < NEAREST_M else (cut, 1.0)
    corners = (feet[0] + np.outer(columns, feet[1] - feet[0]))[[0, 1, 1, 0]]
    corners[:2] += rise
    (east, north), (across, along) = centre[:2] - panel.ends[0], panel.ends[1] - panel.ends[0]
    sprite = panel.back if panel.back and across * north > along * east else panel.sprite
    pixels, rows = camera.project(corners @ rotation), len(picture)
    if (distance := np.hypot(east, north)) > NO_CREST_WITHIN_M:
        column = ground_m[:, min(max(int(pixels[2, 0]) // COLUMN_STEP, 0), ground_m.shape[1] - 1)]
        crest = int(np.count_nonzero(column > distance - NO_CREST_WITHIN_M / 2))
        rows = crest if crest < pixels[2:, 1].min() else rows
    paint(picture[:rows], labels[:rows], sprite, pixels, columns=columns)
