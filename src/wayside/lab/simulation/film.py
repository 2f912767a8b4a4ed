"""`simulate`: drives written as ordinary files, with their truth apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wayside.core.arrays import Array
from wayside.core.camera import Camera
from wayside.core.errors import InputError
from wayside.core.geodesy import to_lat_lon
from wayside.core.labels import Label
from wayside.core.progress import Progress, counted, silent
from wayside.core.tables import write_csv
from wayside.lab.simulation.day import Day, plan_days
from wayside.lab.simulation.hardships import hardships_of, plan_hard_days
from wayside.lab.simulation.mishaps import State
from wayside.lab.simulation.recorders import Dashcam, LaserCar
from wayside.lab.simulation.render import Renderer, Shot
from wayside.lab.simulation.road import Asset, Road

GPS_BIAS_M, GPS_NOISE_M = 1.5, 0.5
IN_SIGHT_M = 30
CLEAR_M = 11.5  # Of driving with an asset in clear view.
DRIFT_PERIOD_S = 70


def simulate(
    folder: Path,
    *,
    seed: int = 0,
    length_m: float = 200,
    days: int = 3,
    laser: bool = False,
    out_and_back: bool = False,
    hard: bool = False,
    mirror: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Writes the drives `day1`, `day2` and so on into `folder`, and the truth into `folder/truth`. Gives the drives.

    Every second `hard` road has left-hand traffic. `mirror` gives the same road with its sides swapped.
    """
    if hard and (laser or out_and_back):
        raise InputError("--hard", "goes with neither --laser nor --out-and-back", "Give one of them.")
    if mirror and laser:
        raise InputError("--mirror", "does not go with --laser", "Give one of them.")
    left_hand = mirror != (hard and seed % 2 == 1)
    road = Road(seed, length_m, hard=hard)
    planned = plan_hard_days(road, days) if hard else plan_days(road, days, out_and_back=out_and_back)
    return film_days(folder, road, planned, laser=laser, left_hand=left_hand, progress=progress)


def film_days(
    folder: Path,
    road: Road,
    planned: Sequence[Day],
    *,
    laser: bool = False,
    left_hand: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """As `simulate`, of days that the caller has planned."""
    eastwards = np.array([-1 if left_hand else 1, 1])
    recorders: list[Dashcam | LaserCar] = [(LaserCar if laser else Dashcam)(folder, day) for day in planned]
    verdicts = []
    for recorder in recorders:
        day, covers = recorder.day, _film(road, recorder, eastwards, progress)
        for asset in road.assets:
            state = day.mishaps[asset.name].state if asset.name in day.mishaps else State.STANDING
            hardships = ";".join(hardships_of(asset, road, day, left_hand=left_hand))
            verdicts.append((day.name, asset.name, _true_verdict(state, covers[asset.name]), state, hardships))
    feet = np.array([asset.panel.ends.mean(0) for asset in road.assets]).reshape(-1, 2)
    places = to_lat_lon(feet * eastwards, road.origin)
    assets = [(asset.name, asset.kind, *place.round(8)) for asset, place in zip(road.assets, places, strict=True)]
    write_csv(folder / "truth" / "assets.csv", ("id", "kind", "lat", "lon"), assets)
    write_csv(folder / "truth" / "verdicts.csv", ("drive", "id", "verdict", "state", "hardships"), verdicts)
    write_csv(
        folder / "truth" / "drives.csv",
        ("drive", "length_m", "weather"),
        [(day.name, road.length_m, day.weather) for day in planned],
    )
    return [recorder.path for recorder in recorders]


def _film(
    road: Road, recorder: Dashcam | LaserCar, eastwards: Array, progress: Progress
) -> dict[str, list[tuple[float, float]]]:
    """Records the drive. Gives, by asset and frame with it in sight, the share that a lorry covers, and the step."""
    day, rate = recorder.day, recorder.frames_per_s
    renderer = Renderer(road, day)
    covers: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with recorder.recording(road, to_lat_lon(_fixes(road, day) * eastwards, road.origin)) as record:
        for frame in counted(range(int(day.duration_s(road) * rate)), f"Rendering {day.name}", progress):
            shot = renderer.shoot(frame / rate)
            record(frame, replace(shot, picture=np.ascontiguousarray(shot.picture[:, :: eastwards[0]])))
            along, next_along = day.along(frame / rate), day.along((frame + 1) / rate)
            for asset in road.assets:
                if 0 < asset.along_m - along < IN_SIGHT_M:
                    covers[asset.name] += [
                        (cover, abs(next_along - along)) for cover in _cover(asset, road, shot, day.camera)
                    ]
    return covers


def _cover(asset: Asset, road: Road, shot: Shot, camera: Camera) -> list[float]:
    heights = asset.panel.lift_m + np.linspace(0.05, 0.95, 10) * asset.panel.sprite.height_m
    heights += road.height_at(asset.panel.ends).mean()
    points = (np.c_[np.tile(asset.panel.ends.mean(0), (10, 1)), heights] - shot.centre) @ shot.rotation
    x, y = camera.project(points[camera.sees(points)]).astype(int).T
    return [float(np.mean(shot.labels[y, x] == Label.VEHICLE))] if len(x) >= 5 else []


def _true_verdict(state: State, covers: list[tuple[float, float]]) -> str:
    """`unclear` is for what a lorry covered most of the time but not always: either answer is fair."""
    if state == State.OVERGROWN:
        return "hidden"
    if sum(step_m for cover, step_m in covers if cover < 0.2) >= CLEAR_M:
        return "missing" if state in (State.REMOVED, State.NOT_YET_INSTALLED) else "present"
    return "hidden" if covers and min(covers)[0] > 0.8 else "unclear"


def _fixes(road: Road, day: Day) -> Array:
    """East and north for each second."""
    random = np.random.default_rng([road.seed, 5, day.start.toordinal()])
    seconds = range(int(day.duration_s(road)) + 2)
    places = np.array([day.pose(road, second)[1][:2] for second in seconds])
    places += random.normal(0, GPS_BIAS_M, 2) + random.normal(0, GPS_NOISE_M, places.shape)
    phases = random.uniform(0, 2 * np.pi, 2) + 2 * np.pi * np.outer(seconds, (1, 0.7)) / DRIFT_PERIOD_S
    places += day.drift_m / 2**0.5 * np.sin(phases)
    return places
