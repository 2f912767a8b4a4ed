import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from samples import NOON, greys, write_video
from staging import post, staged_road

import wayside
from wayside.core.geodesy import resampled, to_lat_lon
from wayside.core.tables import write_csv
from wayside.inputs.footage import Drive
from wayside.inputs.gps.track import Track
from wayside.jobs import dispatch, workers
from wayside.mapping.off_route import Corridor
from wayside.mapping.stretches import cut

ROUTE = [(0, 0), (0, 2000)]


def line(corners, step_m):
    return resampled(to_lat_lon(np.array(corners, float), (50, 8)), step_m)


@pytest.mark.parametrize(
    ("corners", "passes_m"),
    [
        ([(3, 100), (3, 900)], [800]),
        ([(900, 300), (3, 300), (3, 900)], [600]),
        ([(3, 100), (3, 500), (400, 500), (400, 1200), (3, 1200), (3, 1500)], [400, 300]),
        ([(-500, 700), (500, 700)], []),
        ([(3, 100), (3, 500), (40, 540), (3, 580), (3, 900)], [825]),
        ([(3, 1500), (3, 2600)], [535]),
    ],
    ids=["along it", "from the depot", "a side road", "over a bridge", "a lay-by", "beyond its end"],
)
def test_only_what_goes_along_the_route_is_planned(corners, passes_m):
    time_s = np.arange(len(places := line(corners, 2))) / 10
    drive = Drive(Path("a.mp4"), SimpleNamespace(time_s=time_s), track=Track(time_s, places, time_s * np.nan))
    passes = cut(drive, Corridor([line(ROUTE, 5)]))
    lengths = [sum(each.length_m for each in own) for own in passes]
    assert sum(lengths) == pytest.approx(sum(passes_m), abs=25) and len(lengths) >= len(passes_m)
    assert all(each.lead_in_m < 25 for own in passes[:1] for each in own[:1])


def test_the_skipped_kilometres_are_said_and_can_be_caught_up_on(tmp_path, monkeypatch, run):
    def mapped(order, *_):
        read_m.append(order.stretch.length_m)
        return replace(staged_road(post(4, 30)), key=order.key)

    def audit(start_m, *options):
        geometry = {"type": "LineString", "coordinates": line([(0, start_m), ROUTE[1]], 500)[:, ::-1].tolist()}
        (tmp_path / "route.geojson").write_text(json.dumps({"type": "Feature", "geometry": geometry, "properties": {}}))
        read_m.clear()
        return *run("audit", "a.mp4", "-o", "survey", "--route", "route.geojson", *options, out=True), sum(read_m)

    read_m = []
    monkeypatch.setattr(dispatch, "measure_lens", lambda *_: "unused")
    monkeypatch.setattr(workers, "Network", lambda *_: "unused")
    monkeypatch.setattr(workers, "map_stretch", mapped)
    write_video(tmp_path / "a.mp4", (greys(50) * 4)[:151], created=NOON)
    places = line([(3, 0), (3, 300)], 19.9)
    write_csv(tmp_path / "a.csv", ("time_s", "lat", "lon"), ((at, *place) for at, place in enumerate(places)))
    assert audit(1000) == (2, "", 0)
    _, said, metres = audit(185)
    assert "Skipped off the route: 0.1" in said and metres == pytest.approx(140, abs=15)
    assert audit(185)[2] == audit(250)[2] == 0
    assert audit(185, "--off-route")[2] > 250 and audit(185)[2] == 0
    assert len(wayside.open(tmp_path / "survey").drives) == 1


def test_a_route_starts_a_survey_before_its_first_drive(tmp_path, run):
    geometry = {"type": "LineString", "coordinates": line(ROUTE, 500)[:, ::-1].tolist()}
    (tmp_path / "route.geojson").write_text(json.dumps({"type": "Feature", "geometry": geometry, "properties": {}}))
    status, message = run("audit", "-o", "survey", "--days-allowed", "missing=7")  # Its name may be a slip.
    assert status == 2 and "is not a survey" in message and not (tmp_path / "survey").exists()
    assert run("audit", "-o", "survey", "--route", "route.geojson")[0] == 0
    assert {row["cover"] for row in wayside.open(tmp_path / "survey").coverage} == {"not_driven"}
