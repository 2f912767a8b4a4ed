"""Days that break an audit: bad light, other cameras, traffic, drifting GPS, and mishaps of every kind."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from wayside.core.camera import Camera
from wayside.lab.simulation import boxes
from wayside.lab.simulation.day import Day, plan_days
from wayside.lab.simulation.mishaps import a_week_later, first_mishaps
from wayside.lab.simulation.road import RAIL_PIECE_M, Asset, Road
from wayside.lab.simulation.traffic import Lorry
from wayside.lab.simulation.weather import Weather

SIZES = ((1280, 720), (1280, 720), (1120, 840))
NARROWEST_DEG, WIDEST_DEG = 55, 120
MOST_ASKEW_DEG, ASKEW_SHARE = 20, 0.3  # About each axis.
WEATHERS = (Weather.LOW_SUN, Weather.RAIN, Weather.DUSK, Weather.CLEAR, Weather.CLEAR)
LANE_CHANGE_EVERY_M, STOP_EVERY_S, LORRY_EVERY_M = 600, 25, 400
ESCORT_M, DRIFT_M = 300, 10
CLEAR_OF_LORRIES_M = 90
APPROACH_M, ASKEW_DEG = 25, 5.5


def plan_hard_days(road: Road, count: int) -> list[Day]:
    """The first day is clear. Any five later ones share out weathers and troubles, in an order that the seed sets."""
    random = np.random.default_rng([road.seed, 7])
    weathers, troubles = (random.permutation(len(WEATHERS)) for _ in range(2))
    days: list[Day] = []
    for number, day in enumerate(plan_days(road, count)):
        day = replace(day, speed_m_s=random.uniform(15, 21), mishaps=first_mishaps(road, random), lorries=())
        day = replace(_mounted_afresh(day, random), grass_m=random.choice([0, random.uniform(0.25, 0.5)], p=[0.4, 0.6]))
        if number:
            turn = (number - 1) % len(WEATHERS)
            day = replace(day, weather=WEATHERS[weathers[turn]], mishaps=a_week_later(days[-1].mishaps, road, random))
            if troubles[turn] == 0:
                stops = np.arange(random.uniform(4, 10), road.length_m / day.speed_m_s - 3, STOP_EVERY_S)
                day = replace(day, stops_s=tuple(stops.tolist()))
            day = replace(day, drift_m=DRIFT_M if troubles[turn] == 1 else 0)
            day = _in_traffic(day, road, random, escorted=troubles[turn] == 2)
        days.append(day)
    return days


def _mounted_afresh(day: Day, random: Generator) -> Day:
    """The wider a lens is, the more it bends lines."""
    across = np.radians(random.uniform(NARROWEST_DEG, WIDEST_DEG))
    camera = Camera.from_field_of_view(*SIZES[random.integers(len(SIZES))], np.degrees(across))
    distortion = -random.uniform(0.4, 1) * 0.5 * (np.degrees(across) / WIDEST_DEG) ** 3
    focal = camera.focal / (1 + distortion * (camera.width / 2 / camera.half_diagonal) ** 2)
    askew = random.uniform(0.3, 1, 3) * random.choice([-1, 1], 3) * np.radians(MOST_ASKEW_DEG)
    askew[0] *= min(across * camera.height / camera.width, 1)  # Nobody aims a narrow lens at the sky or the bonnet.
    mount = np.where(random.random(3) < ASKEW_SHARE, askew, day.mount)
    camera = replace(camera, focal=float(focal), distortion=float(distortion))
    return replace(day, camera=camera, mount=mount, camera_height_m=random.uniform(1.2, 2.1))


def _in_traffic(day: Day, road: Road, random: Generator, *, escorted: bool) -> Day:
    """Each lorry keeps to the other lane, well clear of the camera's changes of lane."""
    start = (
        road.length_m * random.uniform(0.25, 0.5) if road.length_m < LANE_CHANGE_EVERY_M else random.uniform(100, 400)
    )
    changes = np.arange(start, road.length_m, LANE_CHANGE_EVERY_M)
    day = replace(day, lane_changes_m=tuple(changes.tolist()))
    lorries: list[Lorry] = []
    free_from = random.uniform(40, LORRY_EVERY_M / 2)
    for post in sorted((asset for asset in road.assets if asset.kind == "post"), key=lambda asset: asset.along_m):
        alongside_m = ESCORT_M * (escorted and not lorries)
        clear = (changes < post.along_m - CLEAR_OF_LORRIES_M) | (
            changes > post.along_m + alongside_m + CLEAR_OF_LORRIES_M
        )
        if post.along_m > free_from and clear.all() and post.across_m * day.across(post.along_m) < 0:
            lorries.append(Lorry(*boxes.lorry(random, with_signs=True), post, alongside_m))
            free_from = post.along_m + alongside_m + LORRY_EVERY_M
    return replace(day, lorries=tuple(lorries))


def hardships_of(asset: Asset, road: Road, day: Day, *, left_hand: bool) -> list[str]:
    """What makes this asset hard to judge on this day, the weather aside."""
    approach = (road.terrain.along > asset.along_m - APPROACH_M) & (road.terrain.along <= asset.along_m)
    grade, (pitch, yaw, roll) = road.terrain.grade[approach], np.abs(day.mount) > np.radians(ASKEW_DEG)
    foot = asset.panel.ends.mean(0)
    found = {
        "hill": np.abs(grade).mean() > 0.05,
        "crest": grade[0] - grade[-1] > 0.025,
        "camber": np.abs(road.terrain.camber[approach]).mean() > 0.02,
        "bend": road.is_in_a_bend(asset.along_m),
        "guard rail": any(np.linalg.norm(rail.ends - foot, axis=1).min() < RAIL_PIECE_M for rail in road.rails),
        "long grass": day.grass_m > 0 and road.is_unmown(asset.along_m),
        "left-hand traffic": left_hand,
        "rolled": roll,
        "pitched": pitch,
        "turned": yaw,
        "narrow lens": day.camera.field_of_view_deg < 68,
        "wide lens": day.camera.field_of_view_deg > 100,
    }
    return [name for name, holds in found.items() if holds]
