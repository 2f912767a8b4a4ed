"""One day's drive along a simulated road: its lane, light, camera, traffic and mishaps."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array, unit
from wayside.core.camera import Camera
from wayside.lab.simulation import boxes
from wayside.lab.simulation.mishaps import Mishap, State
from wayside.lab.simulation.road import LANE_M, Asset, Road
from wayside.lab.simulation.traffic import Lorry
from wayside.lab.simulation.weather import Weather

FIRST_DAY = datetime(2025, 5, 5, 9, 30, tzinfo=UTC)
EVENT_EVERY_M = 170
TURNING_M_S, BRAKING_M_S2, TURNS_BEYOND_M = 1.8, 4, 18
LOOKING_NORTH = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # Camera axes to east, north, up.

STOP_S, STOPPING_S, LANE_CHANGE_M = 9, 1.1, 18
# Not the field of view that the audit assumes, as no real camera's is.
CAMERA = Camera.from_field_of_view(1280, 720, 84)


@dataclass(frozen=True)
class Day:
    name: str
    start: datetime
    lane: int  # At the start: 1 right, -1 left.
    speed_m_s: float
    light: tuple[float, float, float]  # Gain on blue, green and red.
    cloud: float
    mount: Array  # Pitch, yaw and roll of the camera on the car, in radians.
    phases: Array
    mishaps: dict[str, Mishap]  # By asset.
    lorries: tuple[Lorry, ...]
    turns_at_m: float | None = None  # Then it comes back in the other lane.
    weather: Weather = Weather.CLEAR
    camera: Camera = CAMERA
    camera_height_m: float = 1.5
    lane_changes_m: tuple[float, ...] = ()
    stops_s: tuple[float, ...] = ()  # In seconds of driving.
    drift_m: float = 0  # How far its GPS wanders.
    grass_m: float = 0  # How tall it stands where the verge is unmown.

    def duration_s(self, road: Road) -> float:
        if self.turns_at_m is not None:
            return 2 * float(self._way_out[0][-1])
        return road.length_m / self.speed_m_s + STOP_S * len(self.stops_s)

    def across(self, along: float) -> float:
        lane = self.lane * np.prod(np.tanh((np.array(self.lane_changes_m) - along) / LANE_CHANGE_M))
        return float(lane * LANE_M / 2 + 0.25 * np.sin(along / 19 + self.phases[1]))

    @cached_property
    def _way_out(self) -> tuple[Array, Array]:
        """Times and distances driven, up to the middle of the turn."""
        driven = np.linspace(0, (self.turns_at_m or 0) + np.pi * LANE_M / 4, 2000)
        braking = np.sqrt(TURNING_M_S**2 + 2 * BRAKING_M_S2 * np.maximum((self.turns_at_m or 0) - driven, 0))
        return np.r_[0, np.cumsum(np.diff(driven) / np.minimum(braking, self.speed_m_s)[1:])], driven

    def place(self, time_s: float) -> tuple[float, float, float]:
        """Metres along and across the road, and the angle to it."""
        if self.turns_at_m is None:
            along = self.along(time_s)
            return along, self.across(along), float(np.arctan(self.across(along + 1) - self.across(along)))
        times, driven = self._way_out
        mirrored_s = times[-1] - abs(time_s - times[-1])
        distance = float(np.interp(mirrored_s, times, driven) + min(mirrored_s, 0) * self.speed_m_s)
        angle = max(distance - self.turns_at_m, 0) / (LANE_M / 2)
        angle = angle if time_s < times[-1] else np.pi - angle
        return min(distance, self.turns_at_m) + LANE_M / 2 * np.sin(angle), LANE_M / 2 * np.cos(angle), -angle

    def along(self, time_s: float) -> float:
        if self.turns_at_m is not None:
            return self.place(time_s)[0]
        since = (time_s - np.array(self.stops_s)) / STOPPING_S - np.arange(len(self.stops_s)) * STOP_S / STOPPING_S
        time_s -= STOPPING_S * (np.logaddexp(0, since) - np.logaddexp(0, since - STOP_S / STOPPING_S)).sum()
        return float(self.speed_m_s * time_s + 1.5 * (np.sin(0.5 * time_s + self.phases[0]) - np.sin(self.phases[0])))

    def pose(self, road: Road, time_s: float) -> tuple[Array, Array]:
        """The camera's rotation into the world, and its place."""
        along, across, angle = self.place(time_s)
        steps = np.array([[0, np.cos(angle), -np.sin(angle)], [0, np.sin(angle), np.cos(angle)]])
        places = road.place(along + steps[0], across + steps[1])
        here, ahead, right = np.c_[places, road.height_at(places)]
        forward, up = unit(ahead - here), unit(np.cross(right - here, ahead - here))
        car = np.c_[np.cross(forward, up), forward, up]
        shake = np.radians([0.2, 0.05, 0.15]) * np.sin(np.array([7.3, 4.1, 5.2]) * time_s + self.phases[2:])
        mount = Rotation.from_euler("zxy", (self.mount + shake)[[2, 0, 1]]).as_matrix()
        return car @ LOOKING_NORTH @ mount, here + self.camera_height_m * up


def plan_days(road: Road, count: int, *, out_and_back: bool = False) -> list[Day]:
    """The first day shows the whole road. On each later one, posts go missing and lorries hide others."""
    random = np.random.default_rng([road.seed, 1])
    days: list[Day] = []
    removed: frozenset[str] = frozenset()
    for number in range(count):
        lane = -1 if number % 2 else 1
        posts = [asset for asset in road.assets if asset.kind == "post" and asset.name not in removed]
        beside = [post for post in posts if post.across_m * lane > 0] if number else []
        beyond = [post for post in posts if post.across_m * lane < 0 and post.along_m > 40] if number else []
        removed |= {post.name for post in _one_per_stretch(beside, random)}
        warmth, gain = random.uniform(-0.07, 0.09), random.uniform(0.72, 1.1)
        days.append(
            Day(
                name=f"day{number + 1}",
                start=FIRST_DAY + timedelta(weeks=number, minutes=int(random.integers(300))),
                lane=lane,
                speed_m_s=random.uniform(13, 16),
                light=(gain * (1 - warmth), gain, gain * (1 + warmth)),
                cloud=random.uniform(-0.6, 1.2),
                mount=np.radians(random.normal((-2, 0, 0), (1, 1, 0.5))),
                phases=random.uniform(0, 2 * np.pi, 5),
                mishaps=dict.fromkeys(removed, Mishap(State.REMOVED)),
                lorries=tuple(Lorry(*boxes.lorry(random), post) for post in _one_per_stretch(beyond, random)),
            )
        )
    # The lorries' scripts run one way only.
    return (
        [replace(day, lorries=(), turns_at_m=road.length_m + TURNS_BEYOND_M) for day in days] if out_and_back else days
    )


def _one_per_stretch(posts: list[Asset], random: Generator) -> list[Asset]:
    """One post from the first part of every stretch, so that two events do not run into each other."""
    stretches: dict[float, list[Asset]] = {}
    for post in posts:
        if post.along_m % EVENT_EVERY_M < EVENT_EVERY_M * 0.6:
            stretches.setdefault(post.along_m // EVENT_EVERY_M, []).append(post)
    return [choices[random.integers(len(choices))] for choices in stretches.values()]
