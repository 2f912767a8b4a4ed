"""Who is answered, and what is left when the app ends."""

import configparser
import json
import shlex
import signal
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from browsing import launched
from samples import read_table
from staging import post

import wayside
from wayside.app.shortcut import make_shortcut
from wayside.app.wording import in_the_apps_words

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def survey(staged_drives, tmp_path):
    return wayside.audit(staged_drives([post(4, 30), post(4, 45)]), tmp_path / "50% of $ñ").report.parent


def ask(address, path, body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)
    path = path if path.startswith("/") else parts.path + path
    connection.request(
        "GET" if body is None else "POST", path, json.dumps(body), {"Content-Type": "application/json"} | headers
    )
    return connection.getresponse()


def test_only_whoever_has_this_launchs_secret_is_answered(survey, tmp_path, run):
    reject = {"asset_id": "A00001", "action": "reject"}
    with launched("app", survey, ending=None) as address, launched("review", survey) as other:
        assert address.startswith("http://127.0.0.1:") and ask(address, "api/board").status == 200
        guesses = "/", "/api/board", "/app.js", "/evidence/x.jpg", f"{urlsplit(other).path}api/board"
        assert {ask(address, path).status for path in guesses} == {403}
        assert ask(address, "api/board", Host=f"example.com:{urlsplit(address).port}").status == 403
        assert {
            ask(address, "api/corrections", reject, Origin=each).status for each in ("null", "http://127.0.0.1:1")
        } == {403}
        assert {ask(address, path).status for path in ("docs", "survey.sqlite", "evidence/../survey.sqlite")} == {404}
        assert ask(address, "api/corrections", reject | {"action": "kind", "value": "tree"}).status == 400
        assert ask(address, "api/corrections", reject, **{"X-Opening": "of another survey"}).status == 400

        ticket = urlsplit(json.load(ask(address, "api/ticket", {}))).path
        assert [ask(address, ticket).getheader("location") for _ in range(2)] == [address, None]
        assert address in run("app", survey, "--no-browser", out=True)[1]  # A second launch finds the first.
        assert len(wayside.audit([], survey).assets) == 2
        ask(address, "api/quit", {})


@pytest.mark.skipif(sys.platform == "win32", reason="Its signals cannot be sent.")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM", "SIGKILL"])
def test_a_correction_reaches_the_tables_however_the_app_ends(survey, tmp_path, ending):
    with launched("review", survey, ending=getattr(signal, ending)) as address:
        assert (
            ask(address, "api/corrections", {"asset_id": "A00001", "action": "note", "value": "By the gate"}).status
            == 200
        )
    if ending == "SIGKILL":
        assert (survey / "OUTDATED.txt").exists()
        wayside.export(survey, tmp_path / "out.csv")
    assert read_table(survey / "assets.csv")[0]["note"] == "By the gate" and not (survey / "OUTDATED.txt").exists()
    assert "By the gate" in (survey / "report.html").read_text(encoding="utf-8")


def test_a_shortcut_starts_the_app_on_its_survey(survey, home, run):
    command = [sys.executable, "-m", "wayside", "app", str(survey)]
    assert run("app", survey, "--shortcut")[0] == 0 and len(list((home / "Desktop").iterdir())) == 1
    (entry := configparser.ConfigParser()).read(make_shortcut(survey, "linux"), encoding="utf-8")
    assert shlex.split(entry["Desktop Entry"]["Exec"].replace("\\\\$", "$")) == command
    assert shlex.split(make_shortcut(survey, "darwin").read_text(encoding="utf-8"), comments=True)[1:] == command
    assert '50%% of $ñ"' in make_shortcut(survey, "win32").read_text(encoding="utf-8")
    assert run("app", home)[0] == 2


def test_a_remedy_names_the_apps_own_field():
    said = in_the_apps_words("a--gps.mp4: lies wholly off the route. Extend the route, or add --off-route.")
    assert (
        said == "a--gps.mp4: lies wholly off the route. Extend the route, or tick “Also read what lies off the route”."
    )
