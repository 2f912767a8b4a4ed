"""Surveys without footage, built from a script of what each drive saw of each post."""

import json
from datetime import UTC, date, datetime, time

import numpy as np
from made_up import on_road

from wayside import Kind, Reason
from wayside.app.state import ReviewState
from wayside.change.evidence import Evidence, Sighted, Spot, Views
from wayside.core.findings import EvidenceFrame
from wayside.inventory.drives import Reading
from wayside.inventory.opening import open_survey
from wayside.inventory.stretches import StoredStretch
from wayside.jobs.audit import decide_and_record
from wayside.jobs.update import Tools

SPACING_M = 50
# Mondays. The drives are named week0, week1 and so on.
DRIVE_DAYS = [date(2025, 5, 5), date(2025, 5, 12), date(2025, 5, 19), date(2025, 6, 2), date(2025, 6, 9)]
VIEWS = {
    "p": None,
    "m": Views(usable=8, clear=5, silent=5, resemblance=0),
    "h": Views(usable=8, occluded={Reason.VEHICLE: 8}),
    "v": Views(usable=8, occluded={Reason.VEGETATION: 8}),
}


def get_post_position(index):
    return on_road(np.array([SPACING_M * index]), 4)[0]


def create_survey(directory, *scripts):
    """Each script has a letter for each drive: present, missing, hidden by a vehicle, or behind vegetation."""
    length_m = SPACING_M * len(scripts)
    line = json.dumps(on_road(np.linspace(0, length_m, 20)))
    with open_survey(directory) as survey, survey.changing():
        passes = []
        for index, day in enumerate(DRIVE_DAYS[: len(scripts[0])]):
            recorded = datetime.combine(day, time(12), UTC)
            drive = survey.drives.add(Reading(f"week{index}", None, frozenset(), recorded, True, []))
            stretch = StoredStretch(0, drive, 1, 0, "freed", 0, length_m, False, None)
            passes.append((survey.stretches.add(stretch, line, None), drive))
        for index, script in enumerate(scripts):
            asset, spot = survey.evidence.new_asset(), Spot(SPACING_M * index, 4, lat_lon=get_post_position(index))
            frame = EvidenceFrame("freed", 0, "GX010001.MP4", index, index, (0, 0, 9, 9))
            for letter, (stretch, drive) in zip(script, passes, strict=True):
                sighted = Sighted(0, Kind.POST, 0.9, 1, 1) if letter == "p" else None
                evidence = Evidence(spot, sighted, views=VIEWS[letter], registration_score=0.3)
                survey.evidence.keep(asset, stretch, drive, evidence, frame)
        decide_and_record(survey, survey.evidence.assets(), Tools(None, None))
    return directory


def apply_correction(survey, asset_id, action, value="", drive=None):
    with open_survey(survey) as store:
        ReviewState(store).correct(asset_id, action, value, drive and (drive, 1))


def select_columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]
