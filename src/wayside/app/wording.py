"""Messages name the commands' options. The app's user has its fields instead."""

import re

from wayside.inputs.footage import printable

REMEDIES = {
    r"Name its columns, as with .*": "Choose its columns.",
    r"Name its coordinate system, as with --crs (\S+),": r"Give its coordinate system, such as \1,",
    r"Give the roads' centre lines with --route\.": "Give the route first.",
    r"Give one with `wayside audit --register FILE`\.": "Give one under Paperwork.",
    r"as with `wayside prune`": "as with “Free disk space” under Drives",
    r"`wayside audit -o SURVEY` applies them": "“Decide again” under Drives applies them",
    r"Give the folder that `wayside audit DRIVE -o SURVEY` wrote\.": "Choose a survey's folder, or start a new survey.",
    r"a list from `wayside export [^`]*`": "a crew's list from Export",
    r"give it again with --confirm": "confirm it",
    r"run the same command again": "try again",
    r"add --off-route": "tick --off-route",
}
FIELDS = {
    "--off-route": "Also read what lies off the route",
    "--gps": "GPS log",
    "--clock-offset": "Clock offset",
    "--fov": "Field of view",
    "--crs": "Coordinate system",
    "--to-crs": "Coordinate system",
    "--days-allowed": "Days allowed",
    "--valid-from": "Applies from",
    "--id-map": "Id map",
    "--contract-start": "Start of the contract",
    "--types": "Types in the contract",
    "--month": "Month",
    "--road": "Road",
}
_OPTION = re.compile(rf"(?<!\S)({'|'.join(FIELDS)})(?![\w-])")


def in_the_apps_words(message: str) -> str:
    for pattern, words in REMEDIES.items():
        message = re.sub(pattern, words, message)
    return _OPTION.sub(lambda option: f"“{FIELDS[option[1]]}”", printable(message))
