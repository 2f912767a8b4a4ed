import gc
import os
import pickle
import shutil
import signal
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import made_up
import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright
from samples import NOON, greys, write_video
from staging import replace_mapping, staged_road

import wayside
from wayside.cli.main import main
from wayside.core.digest import Digest
from wayside.lab.simulation.film import simulate

# A shell ignores SIGINT in its background jobs, and the tests of Ctrl+C would then wait for their timeouts.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

BROWSER_NAMES = "chromium-headless-shell", "chromium", "google-chrome"  # The first takes half the CPU time.
# Module-scoped fixtures that run many or uncached audits. The tests of each are slow, and run on one xdist worker.
SLOW_FIXTURES = {"clips", "edited", "month"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        for name in SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
            item.add_marker(pytest.mark.xdist_group(name))
    # With `--dist worksteal`, the first worker then builds `road` and `audited` while the second runs other tests.
    items.sort(key=lambda item: "road" not in item.fixturenames)


def pytest_collection_finish():
    """Exempt the imported libraries from garbage collection, which would traverse their objects again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """Return a function that calls `build(directory)` once per `name` for all xdist workers, and returns its result.

    The result must be picklable, and tests must not modify `directory`. Consecutive runs of unchanged code share the
    results if WAYSIDE_TEST_CACHE names a directory.
    """
    base_directory = tmp_path_factory.getbasetemp()
    run_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    cache_directory = Path(os.environ.get("WAYSIDE_TEST_CACHE") or run_directory / "shared").resolve()

    def get_or_build(name, build):
        directory, result_path = cache_directory / name, cache_directory / f"{name}.pickle"
        with FileLock(cache_directory / f"{name}.lock"):
            if not result_path.exists():
                shutil.rmtree(directory, ignore_errors=True)  # An interrupted build leaves partial output.
                directory.mkdir()
                result_path.write_bytes(pickle.dumps(build(directory)))
            return pickle.loads(result_path.read_bytes())

    return get_or_build


def copy_audit(result, directory):
    """Return `result` for a copy of its survey in `directory`, so that xdist workers never open the same database."""
    shutil.copytree(result.report.parent, directory, dirs_exist_ok=True)
    return replace(result, report=directory / result.report.name)


@pytest.fixture(scope="session")
def data():
    """The folder of real footage."""
    if not os.environ.get("WAYSIDE_DATA"):
        pytest.skip("WAYSIDE_DATA is not set")
    return Path(os.environ["WAYSIDE_DATA"]).resolve()


@pytest.fixture(scope="session")
def road(build_once):
    """A simulated road on two days, with its truth moved out of the audit's reach."""

    def simulate_road(directory):
        videos = simulate(directory / "drives", seed=3, length_m=110, days=2)
        return videos, (directory / "drives" / "truth").rename(directory / "truth")

    return build_once("road", simulate_road)


@pytest.fixture(scope="session")
def audited(road, build_once, tmp_path_factory):
    """Tests that change the survey work on a copy."""
    result = build_once("survey", lambda directory: wayside.audit(road[0], directory))
    return copy_audit(result, tmp_path_factory.mktemp("survey"))


@pytest.fixture
def staged_drives(tmp_path, monkeypatch):
    """Gives a week's video for each digest or list of things. An audit takes staged digests in place of mapping."""
    scenes = {}
    replace_mapping(monkeypatch, lambda drive: scenes[drive.recorded])

    def film(things):
        week = len(scenes)
        scenes[day := NOON + timedelta(weeks=week)] = things if isinstance(things, Digest) else staged_road(*things)
        return write_video(tmp_path / f"day{week}.mp4", greys(5 + week), created=day)

    return lambda *days: [film(things) for things in days]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives a command's exit status, and its standard error or output."""

    def run(*arguments, out=False):
        monkeypatch.setattr(sys, "argv", ["wayside", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr()[0 if out else 1]

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The app keeps its list of surveys, its shortcut and new surveys here, and not in the tester's own folders."""
    for name, folder in (("CONFIG_HOME", "config"), ("DOCUMENTS_DIR", "Documents"), ("DESKTOP_DIR", "Desktop")):
        monkeypatch.setenv(f"XDG_{name}", str(tmp_path / "home" / folder))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Not session-scoped, because Playwright's event loop makes `asyncio.run` fail in this thread while it is open."""
    if not (executable := next(filter(None, map(shutil.which, BROWSER_NAMES)), None)):
        pytest.skip("no Chromium on the PATH")
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path_factory.mktemp("chromium"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, env=environment, args=["--disable-gpu"])


@pytest.fixture
def tab(chromium, home):
    """Opens pages in a real browser. They must raise no error, and ask nothing of any other machine."""
    expect.set_options(timeout=15_000)
    faults, local = [], ("file:", "data:", "http://127.0.0.1:")

    def open_page(width=1366, height=768, **options):
        page = chromium.new_context(viewport={"width": width, "height": height}, **options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        return page

    yield open_page
    for context in chromium.contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(tab):
    return tab()


@pytest.fixture(scope="session")
def network(build_once, tmp_path_factory):
    """A made-up survey of 300 posts and nine weeks, with a register, and a route of which one road is never driven."""

    def build_survey(directory):
        made_up.make_survey(directory / "survey", 300, 9, hidden_share=0.03, failing_share=0.2)
        made_up.write_paperwork(directory, 300, roads=2)
        settings = wayside.Settings(
            route=directory / "route.geojson", register=directory / "register.csv", days_allowed="missing=7"
        )
        return wayside.audit([], directory / "survey", settings=settings)

    return copy_audit(build_once("network", build_survey), tmp_path_factory.mktemp("network") / "survey")
