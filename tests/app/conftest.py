import multiprocessing
import os
import shutil
from pathlib import Path

import pytest
from browsing import launched, post_json
from playwright.sync_api import expect

from wayside.inventory.opening import DATABASE

# Importing the libraries is most of a job's time. See `staged_jobs.py`.
FORKSERVER_SETUP = (
    "import multiprocessing, wayside.app.jobs as jobs; jobs.START_METHOD = 'forkserver'; jobs.NICENESS = 0;"
    " multiprocessing.set_forkserver_preload(['staged_jobs'])"
)
JOB_TIMEOUT_MS = 60_000
# A stand-in for the file manager, which records the directory that it was asked to open.
XDG_OPEN = '#!/bin/sh\nprintf %s "$1" > "$1/../opened.txt"\n'


@pytest.fixture(scope="session")
def app_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def app_address(app_home):
    """The address of one app for all tests, each of which opens its own survey in it."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        pytest.skip("no fork server")
    (program := app_home / "xdg-open").write_text(XDG_OPEN)
    program.chmod(0o755)
    test_directories = [str(Path(__file__).parent), str(Path(__file__).parents[1])]
    environment = {
        "HOME": str(app_home),
        "XDG_CONFIG_HOME": str(app_home / "config"),
        "XDG_DESKTOP_DIR": str(app_home / "Desktop"),
        "PATH": os.pathsep.join([str(app_home), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([*test_directories, *filter(None, [os.environ.get("PYTHONPATH")])]),
    }
    with launched("app", first=FORKSERVER_SETUP, environment=environment) as address:
        yield address


@pytest.fixture
def serve(app_address, tab):
    """Return a function that opens a survey in the shared app, and returns the app's address."""
    expect.set_options(timeout=JOB_TIMEOUT_MS)

    def open_survey(directory):
        post_json(f"{app_address}api/surveys/open", {"folder": str(directory)})
        directories.append(directory)
        return app_address

    directories = []
    yield open_survey
    for directory in directories:  # Otherwise the app would spend a second on writing its outputs.
        (directory / DATABASE).rename(directory / "closed.sqlite")


@pytest.fixture
def network_survey(network, tmp_path):
    return shutil.copytree(network.report.parent, tmp_path / "survey")
