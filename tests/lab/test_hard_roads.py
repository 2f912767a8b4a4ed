import numpy as np
import pytest
from samples import read_table, read_video

from wayside.core.geodesy import step_lengths, to_lat_lon
from wayside.core.labels import Label
from wayside.inputs.gps.steadying import steadied
from wayside.inputs.gps.track import Track
from wayside.inputs.opening import open_drive
from wayside.lab.simulation.film import simulate
from wayside.lab.simulation.hardships import hardships_of, plan_hard_days
from wayside.lab.simulation.mishaps import State
from wayside.lab.simulation.recorders import Dashcam
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.lab.simulation.weather import Weather


@pytest.fixture(scope="module")
def hard():
    road = Road(7, 900, hard=True)
    return road, plan_hard_days(road, 6)


def test_six_hard_days_hold_every_hardship(hard):
    road, days = hard
    assert {day.weather for day in days} == set(Weather) and len({day.camera for day in days}) == 6
    assert {mishap.state for day in days for mishap in day.mishaps.values()} == set(State) - {State.STANDING}
    assert max(lorry.alongside_m for day in days for lorry in day.lorries) == 300
    assert max(day.drift_m for day in days) == 10
    (stopping,) = (day for day in days if day.stops_s)
    along = np.array([stopping.along(time) for time in np.arange(0, stopping.duration_s(road))])
    assert np.diff(along).min() < 1 and along[-1] == pytest.approx(900, abs=30)


def test_a_few_hard_roads_hold_every_lie_of_the_land_and_every_mount(hard):
    other_road = Road(8, 900, hard=True)
    met = {
        name
        for road, days in (hard, (other_road, plan_hard_days(other_road, 6)))
        for day in days
        for asset in road.assets
        for name in hardships_of(asset, road, day, left_hand=road.seed == 7)
    }
    assert len(met) == 12 and {"hill", "crest", "camber", "long grass", "rolled", "wide lens"} < met


def test_a_mirrored_road_swaps_its_sides(tmp_path, monkeypatch):
    monkeypatch.setattr(Dashcam, "frames_per_s", 1)
    videos = [simulate(tmp_path / str(each), length_m=60, days=1, mirror=each)[0] for each in (False, True)]
    plain, mirrored = (read_video(video)[0].astype(int) for video in videos)
    assert np.abs(plain - mirrored[:, ::-1]).mean() < 3 < np.abs(plain - mirrored).mean()
    assets = [[float(row["lon"]) - 9 for row in read_table(each.parent / "truth/assets.csv")] for each in videos]
    fixes = [open_drive(video).track.lat_lon[:, 1] - 9 for video in videos]
    for ours, theirs in (assets, fixes):
        assert ours == pytest.approx(np.negative(theirs), abs=1e-6)


def test_a_post_is_drawn_where_each_days_lens_puts_it(hard):
    road, days = hard
    for day in days:
        post = next(
            each
            for each in road.assets
            if each.kind == "post" and each.name not in day.mishaps and each.across_m * day.lane > 0
        )
        top = np.r_[post.panel.ends.mean(0), road.height_at(post.panel.ends).mean() + 0.8]
        poses = {time_s: day.pose(road, time_s) for time_s in np.arange(0, post.along_m / 10, 0.05)}
        time_s = max(at for at, (turn, centre) in poses.items() if day.camera.sees((top - centre) @ turn, 60))
        shot = Renderer(road, day).shoot(time_s)
        x, y = day.camera.project((top - shot.centre) @ shot.rotation).round().astype(int)
        assert shot.picture.shape[:2] == (day.camera.height, day.camera.width) and shot.labels[y, x] == Label.POLE


@pytest.mark.parametrize(
    ("per_s", "speed", "length_m"),
    [(10, 4.2, 42), (1, 4.2, 40), (10, 0.4, 40)],
    ids=["quick", "slow log", "time-lapse"],
)
def test_short_distances_follow_a_quick_receivers_speed(per_s, speed, length_m):
    time_s = np.linspace(0, 10, 10 * per_s + 1)
    track = Track(time_s, to_lat_lon(np.c_[0 * time_s, 4 * time_s], (50, 8)), time_s, speed=np.full_like(time_s, speed))
    assert step_lengths(steadied(track).lat_lon).sum() == pytest.approx(length_m, abs=0.2)
