"""Launching the app as a user does, and checking a page."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740, "has_touch": True, "is_mobile": True}


@contextmanager
def launched(*arguments, ending=signal.SIGINT, first="pass", environment=None):
    """Gives the address that the command prints. Without an `ending`, it must be told to quit."""
    program = f"{first}; from wayside.cli.main import main; main()"
    command = [sys.executable, "-c", program, *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | (environment or {})) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
            ending and server.send_signal(ending)
            server.wait(60)
        finally:
            server.kill()
    assert server.returncode == (-ending if ending and ending.name == "SIGKILL" else 0)


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=isinstance(name, str)).first.click()


def post_json(url, body):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


def press(page, *keys, then):
    for key in keys:
        page.keyboard.press(key)
    shows(page, then)


def choose_path(page, button, path):
    click(page, button)
    page.get_by_label("Path").fill(str(path))
    page.keyboard.press("Enter")


def wait_for_asset(page, name):
    """Wait until the page shows the asset `name`, and takes keys for it."""
    expect(page.locator("#title")).to_contain_text(f"{name} ")
    page.wait_for_function("() => !turns.waiting && sheet.key === wantedKey()")


def list_queue(page):
    return page.evaluate("currentQueue().map(nameOf)")


def shows(page, text):
    expect(page.locator("body")).to_contain_text(text)


def require_usable(page):
    """By axe-core's rules, and without scrolling sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(result => result.violations)")
    assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")] == []
    widths = "[document.documentElement, document.querySelector('main') ?? document.body].map(each => each.scrollWidth)"
    assert max(page.evaluate(widths)) <= page.viewport_size["width"]
