"""What a week costs in an old and large survey, against a young and small one; and deciding it all again.

The digests are staged, and registered by the identity, so the inventory's own work is a far larger share than in life.
The 10 km that are driven have all their weeks audited. The rest of the network is copies of their rows.
"""

import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import typer
from markdown_table import print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from staging import StagedPair, post, staged

from wayside.core.digest import Digest
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.drives import Reading
from wayside.inventory.opening import DATABASE, open_survey
from wayside.inventory.pictures import draw_pictures
from wayside.inventory.store import Survey
from wayside.jobs.audit import add_reading, decide_and_record
from wayside.jobs.update import Tools
from wayside.jobs.workers import one_blas_thread
from wayside.registration import registrar
from wayside.registration.sequence import PlaceModel

STRETCHES, KEYFRAMES, STRETCH_M = 25, 134, 400
POSTS = [post(4 - 8 * (number % 2), 30 + 22 * number) for number in range(16)]
START = datetime(2025, 1, 6, tzinfo=UTC)


@cache
def stretch(gone: int | None) -> Digest:
    return staged([each for at, each in enumerate(POSTS) if at != gone], landmarks=[(0, 900, 0)], keyframes=KEYFRAMES)


def map_week(survey: Survey, week: int) -> Reading:
    """One post in a hundred is gone, for four weeks."""
    keys = [f"{week}-{number}" for number in range(STRETCHES)]
    for number, key in enumerate(keys):
        origin = to_lat_lon(np.array([(0, number * STRETCH_M)]), (50, 8))[0]
        digest = stretch(5 if week and (number + (week + 3) // 4) % 6 == 0 else None)
        survey.digests.keep(replace(digest, key=key, origin=tuple(origin), is_last=number == STRETCHES - 1))
    return Reading(f"week{week}", str(week), frozenset([str(week)]), START + timedelta(weeks=week), True, [keys])


def add(folder: Path, reading: Reading, *, quickly: bool = False) -> tuple[float, float]:
    """Seconds of the processor, and the process's peak in MB."""
    places = PlaceModel(lambda digest: np.eye(len(digest.keyframes))) if quickly else PlaceModel()
    with patch.object(registrar, "StretchPair", StagedPair), open_survey(folder) as survey, one_blas_thread():
        start = time.process_time()
        add_reading(survey, reading, Tools(registrar.Registrar(places), None))
        seconds = time.process_time() - start
    peak = [line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")]
    return seconds, int(peak[0].split()[1]) / 1000


def spread(survey: Survey, copies: int) -> None:
    """Every id of a copy is moved on by a million, and its boxes by 20 km."""
    moved = {
        "drives": "id + :n, name || '-' || :n, position, NULL, recorded, has_gps, notes, clock",
        "stretches": "id + :n, drive + :n, pass, number, digest || '-' || :n, start_m, length_m, has_frames,"
        " displaced_by",
        "outlines": "stretch + :n, line, outline",
        "indexed": "stretch + :n, located, descriptor",
        "boxes": "stretch + :n, x0, x1, y0 + :n / 50, y1 + :n / 50, z0, z1",
        "evidence": "asset + :n, stretch + :n, cause + :n, sighting, measured, frame",
        "observations": "asset + :n, stretch + :n, cause + :n, verdict, reason, condition, confidence",
        "assets": "id + :n, 'A' || (substr(asset_id, 2) + :n), listed_by + :n, 0, 0, kind, status, lat, lon,"
        " position_error_m, height_m, support, first_seen, last_seen, last_checked, missing_since, first_stretch + :n,"
        " road_drive + :n, road_pass, chainage_m, offset_m, metric, type, sign",
    }
    with survey.changing():
        for table, columns in moved.items():
            survey.database.execute(f"CREATE TEMP TABLE own AS SELECT * FROM {table}")
            shifts = [{"n": 10**6 * copy} for copy in range(1, copies + 1)]
            survey.database.executemany(f"INSERT INTO {table} SELECT {columns} FROM own", shifts)
            survey.database.execute("DROP TABLE own")


def build(folder: Path, weeks: range) -> None:
    for week in weeks:
        with open_survey(folder) as survey:
            reading = map_week(survey, week)
        add(folder, reading, quickly=True)


def measured(folder: Path, week: int) -> tuple[float, float]:
    with open_survey(folder) as survey:
        for each in survey.stretches.where("has_frames AND id < 1e6"):
            draw_pictures(survey, each.id)  # As writing last week's outputs would have.
        reading = map_week(survey, week)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(add, folder, reading).result()


def main(weeks: int = 52, km: int = 600, keep: Path | None = None) -> None:
    """With `--keep`, the large survey is left in that folder."""
    with TemporaryDirectory() as scratch:
        small, large = Path(scratch) / "small", keep or Path(scratch) / "large"
        build(small, range(2))
        build(shutil.copytree(small, large), range(2, weeks))
        with open_survey(large) as survey:
            spread(survey, km // 10 - 1)
        (small_s, small_mb), (large_s, large_mb) = measured(small, 2), measured(large, weeks)
        with open_survey(large) as survey, one_blas_thread():
            start = time.perf_counter()
            with survey.changing():
                decide_and_record(survey, survey.evidence.assets(), Tools(None, None))
            seconds = time.perf_counter() - start
            (count,) = survey.database.execute("SELECT count(*) FROM observations").fetchone()
        adding = f"Adding 10 km to {km} km and {weeks} weeks, against adding it to 10 km and 2 weeks: time; memory"
        rows = (
            (adding, f"{large_s / small_s:.2f}; {large_mb / small_mb:.2f}"),
            (f"Deciding {count:,} observations again", f"{seconds:.0f} s"),
            (f"`{DATABASE}` by then", f"{(large / DATABASE).stat().st_size / 1e9:.1f} GB"),
        )
        print_table(("Figure", "Result"), rows)


if __name__ == "__main__":
    typer.run(main)
