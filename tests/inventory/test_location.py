"""Surveys in synchronised directories and on network shares."""

import json
from pathlib import PureWindowsPath
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from browsing import launched, shows
from staging import post

from wayside.inventory import location
from wayside.inventory.location import get_location_warning


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("OneDrive - Roads Ltd/Documents/north", "OneDrive"),
        ("Library/CloudStorage/OneDrive-Personal/north", "OneDrive"),
        ("Renamed root/north", "OneDrive"),
        ("Dropbox (Roads Ltd)/north", "Dropbox"),
        ("My Drive/north", "Google Drive"),
        ("Library/Mobile Documents/com~apple~CloudDocs/north", "iCloud"),
        ("share/north", "network share"),
        ("share/local disk/north", None),
        ("shared/north", None),
        ("Renamed root 2/north", None),
    ],
)
def test_unsafe_location_is_detected(tmp_path, monkeypatch, path, expected):
    mounts = {"/": "ext4", tmp_path / "share": "cifs", tmp_path / "share/local disk": "ext4"}
    partitions = [SimpleNamespace(mountpoint=str(mount), fstype=fstype) for mount, fstype in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: partitions)
    monkeypatch.setenv("OneDriveCommercial", str(tmp_path / "Renamed root"))
    warning = get_location_warning(tmp_path / path)
    assert f"{expected}, which can corrupt" in warning if expected else warning is None


@pytest.mark.parametrize(("path", "is_unsafe"), [(r"\\server\share\north", True), (r"D:\north", False)])
def test_unc_path_is_a_network_share(monkeypatch, path, is_unsafe):
    monkeypatch.setattr(location, "resolve_path", lambda path: path)
    assert bool(get_location_warning(PureWindowsPath(path))) == is_unsafe


def test_audit_and_app_warn_once(tmp_path, run, staged_drives, page):
    survey = tmp_path / "OneDrive" / "north"
    status, message = run("audit", *staged_drives([post(4, 30)]), "-o", survey)
    assert status == 0 and message.count("is synchronised by OneDrive") == 1
    with launched("app", survey) as address:
        page.goto(address)
        shows(page, "is synchronised by OneDrive")
        page.goto("about:blank")


def test_default_directory_is_outside_a_synchronised_documents(home, monkeypatch):
    monkeypatch.setenv("OneDrive", str(home / "Documents"))
    with launched("app") as address:
        default = json.load(build_opener(ProxyHandler({})).open(f"{address}api/surveys"))["usual"]
    assert default == str(home / "wayside-surveys") and not get_location_warning(home / "wayside-surveys")
