"""Filling in the pages' templates."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from msgspec import json

from wayside.core.files import replacing

FOLDER = Path(__file__).parent / "page"
# What the report and the app share, in the order of loading. A page that is opened from disk cannot import modules.
STYLES = ("vendor/leaflet.css", "frame.css", "screens.css")
SCRIPTS = (
    *("vendor/leaflet.js", "vendor/preact.js", "vendor/hooks.js", "vendor/htm.js"),
    *("words.js", "board.js", "view.js", "parts.js", "search.js", "filters.js", "overview.js", "queue.js"),
    *("compare.js", "asset.js", "labels.js", "dots.js", "map.js", "lanes.js", "diagram.js", "drives.js"),
    *("printing.js", "frame.js"),
)


@cache
def _get_environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(FOLDER), autoescape=True)
    environment.policies["json.dumps_function"] = lambda value, **_: json.encode(value).decode()
    return environment


def rendered(template: str, **values: object) -> str:
    return (
        _get_environment()
        .get_template(template)
        .render(inline=lambda name: (FOLDER / name).read_text(encoding="utf-8"), **values)
    )


def write_page(path: Path, template: str, **values: object) -> None:
    page = rendered(template, **values)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
