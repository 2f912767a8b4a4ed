"""Directories whose names are not UTF-8, as on a card or in an archive from a Latin-1 system."""

import os
import shutil
import sys
from itertools import product
from urllib.request import ProxyHandler, build_opener

import pytest
from browsing import launched
from staging import post

import wayside
from wayside.inventory.opening import read_survey
from wayside.outputs.formats import WRITERS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems store file names as Unicode.")
POSTS = [post(4, 30), post(4, 50)]


@pytest.fixture
def directory(tmp_path):
    (path := tmp_path / os.fsdecode("Stra\xdfe".encode("latin-1"))).mkdir()
    return path


@pytest.fixture
def survey(directory, staged_drives):
    drives = [shutil.move(drive, directory) for drive in staged_drives(POSTS, POSTS[:1])]
    wayside.audit(drives, directory / directory.name)
    return directory / directory.name


def test_footage_is_found_again(survey, directory, run):
    assert run("audit", directory / "day0.mp4", "-o", survey)[0] == 0
    with read_survey(survey) as store:
        assert [store.drives.folders(drive.id) for drive in store.drives.by_rank] == [[directory]] * 2


def test_export_within_and_outside_the_directory(survey, directory, tmp_path):
    for stem, suffix in product((directory / directory.name, tmp_path / "out"), (*WRITERS, ".html")):
        path = stem.with_suffix(suffix)
        assert wayside.export(survey, path) == (1 if suffix == ".html" else 2)
        assert path.stat().st_size


@pytest.mark.parametrize("suffix", [".xlsx", ".gpkg", ".shp"])
def test_register_is_read(survey, directory, suffix):
    register = directory / f"{directory.name}{suffix}"
    wayside.export(survey, register, wayside.Selection(layer=wayside.Layer.ASSETS))
    assert len(wayside.audit((), survey, settings=wayside.Settings(register=(register,))).register) == 2


def test_storage_commands(survey, directory, run):
    for command, *options in (["check"], ["backup", "-o", directory / "b.zip"], ["drives"], ["explain", "A00001"]):
        assert run(command, survey, *options)[0] == 0


def test_app_opens_the_survey(survey, home):
    with launched("app", survey) as address:
        for endpoint in ("pulse", "surveys", "exports"):
            assert build_opener(ProxyHandler({})).open(f"{address}api/{endpoint}").status == 200
