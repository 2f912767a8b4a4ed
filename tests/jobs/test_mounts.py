"""A later drive through another lens and mount, or in the dark."""

import shutil
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from samples import read_table, write_video
from staging import add_staged, post, staged

import wayside
from wayside.core.camera import Camera
from wayside.core.labels import Label
from wayside.inputs.opening import open_drive
from wayside.inventory.opening import open_survey
from wayside.jobs.mapper import Mapper
from wayside.lab.simulation import film
from wayside.lab.simulation.day import plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.mapping.digest import Order, map_stretch
from wayside.mapping.store import DigestStore
from wayside.mapping.stretches import cut
from wayside.segmentation.network import Network


@pytest.mark.slow
def test_a_camera_askew_with_a_wide_lens_sees_the_same_upright_road(audited, tmp_path, monkeypatch):
    road = Road(3, 110)
    (day,) = plan_days(road, 1)
    camera = Camera(1280, 720, 600, 639.5, 359.5, -0.4)
    day = replace(
        day, name="askew", start=day.start + timedelta(weeks=5), camera=camera, mount=np.radians([-8, 15, 17])
    )
    monkeypatch.setattr(film, "plan_days", lambda *_, **__: [day])
    monkeypatch.setattr(film.Dashcam, "frames_per_s", 10)
    (video,) = film.simulate(tmp_path / "drives", seed=3, length_m=110)
    result = wayside.audit(video, shutil.copytree(audited.report.parent, tmp_path / "survey"))

    later = [seen for seen in result.observations if seen.drive == "askew"]
    assert len(later) == len(result.assets) == len(audited.assets)
    assert {(seen.verdict, seen.condition) for seen in later} == {("present", None)}
    # Boxes are in the frames as they were recorded.
    renderer, kinds = Renderer(road, day), {asset.asset_id: asset.kind for asset in result.assets}
    for seen in [seen for seen in later if kinds[seen.asset_id] == "post"][:4]:
        left, top, right, bottom = seen.evidence.box
        assert (renderer.shoot(seen.evidence.time_s).labels[top:bottom, left:right] == Label.POLE).mean() > 0.1


def test_a_dark_stretch_leaves_its_assets_unseen_and_says_why(audited, road, tmp_path, run):
    video = write_video(tmp_path / "night.mp4", [np.zeros((90, 160, 3), np.uint8)] * 120, rate=15)
    shutil.copy(road[0][0].with_suffix(".gpx"), video.with_suffix(".gpx"))
    drive = open_drive(video)
    dark = map_stretch(Order("dark", drive, cut(drive)[0][0], wayside.Settings(), None), Network(), lambda _: None)
    survey = shutil.copytree(audited.report.parent, tmp_path / "survey")
    with open_survey(survey) as store:
        add_staged(store, dark, "night")
    status, message = run("audit", "-o", survey)
    rows = [row for row in read_table(survey / "observations.csv") if row["drive"] == "night"]
    assert len(rows) == len(audited.assets)
    assert {(row["verdict"], row["reason"]) for row in rows} == {("unseen", "poor_light")}
    assert status == 0 and f"night: {len(rows)} of {len(rows)} assets are unseen" in message and "too dark" in message


@pytest.mark.parametrize(("landmarks", "kept"), [([(0, 90, 0)], [["first", "blind"]]), ([], [])])
def test_a_blind_stretch_is_kept_unless_the_whole_drive_is_blind(tmp_path, landmarks, kept):
    mapper = Mapper(DigestStore(tmp_path), wayside.Settings(), None)
    for digest in (staged([post(4, 35)], key="first", landmarks=landmarks), staged([], key="blind")):
        mapper.store.keep(digest)
    assert mapper.usable([[Order(key, *[None] * 4) for key in ("first", "blind")]]) == kept
