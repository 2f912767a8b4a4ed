"""Cards whose videos the tests' shared app audits without mapping them. See `app/staged_jobs.py`."""

import pickle
from datetime import timedelta

from browsing import post_json
from samples import NOON, gpx_text, greys, write_video
from staging import staged_road


def write_card(directory, things_by_week):
    """Write `day<week>.mp4` for each week, with a GPS log of 55 m along the staged road."""
    directory.mkdir(exist_ok=True)
    for week, things in things_by_week.items():
        start, path = NOON + timedelta(weeks=week), directory / f"day{week}.mp4"
        write_video(path, greys(50 + week), created=start)
        path.with_suffix(".gpx").write_text(gpx_text(range(7), start=start))
        path.with_suffix(".pickle").write_bytes(pickle.dumps(staged_road(*things)))
    return directory


def start_audit(address, card):
    post_json(f"{address}api/jobs/audit", {"folder": str(card)})
