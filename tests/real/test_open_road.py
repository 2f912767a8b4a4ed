"""Motion on real footage: an open road without GPS, and a time-lapse with a log at normal speed."""

import shutil

import pytest
from samples import read_video, write_video

import wayside
from wayside.inputs.opening import open_drive

pytestmark = pytest.mark.slow


def test_open_road_without_gps_lists_its_delineators(data, tmp_path):
    result = wayside.audit([data / "single-lithuania-1/pass0.mp4"], tmp_path)
    assert 9 <= sum(asset.kind == "post" for asset in result.assets) <= 12


def test_time_lapse_with_log_is_refused(data, tmp_path):
    source = data / "single-comma2k19/pass0.mp4"
    images = read_video(source)[::3]
    video = write_video(tmp_path / "lapse.mp4", images, rate=20, created=open_drive(source).recorded)
    shutil.copyfile(source.with_suffix(".gpx"), tmp_path / "lapse.gpx")
    with pytest.raises(wayside.InputError, match="time-lapse"):
        wayside.audit([video], tmp_path / "survey")
