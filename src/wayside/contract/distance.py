"""How many kilometres of road a month's drives covered."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np
from scipy.spatial import KDTree

from wayside.contract.records import Coverage
from wayside.core.arrays import Array
from wayside.core.geodesy import in_space, resampled
from wayside.inventory.agency.coverage import STEP_M, WITHIN_M
from wayside.inventory.agency.records import CentreLine
from wayside.inventory.store import Survey


def measure_coverage(survey: Survey, route: Sequence[CentreLine], first_day: date, last_day: date) -> Coverage:
    """Count each length of road once, however often and in whichever direction it was driven.

    Passes without GPS cannot be told apart, so the longest of them counts, and only if there is no `route`.
    """
    days = {drive.id: drive.day for drive in survey.drives.by_rank if drive.day and first_day <= drive.day <= last_day}
    rows = survey.database.execute(
        "SELECT drive, pass, length_m, line FROM stretches JOIN outlines ON stretch = id"
        " WHERE drive IN (SELECT value FROM json_each(?)) ORDER BY id",
        [json.dumps(list(days))],
    )
    paths, unlocated_m = defaultdict(list), defaultdict[tuple[int, int], float](float)
    for drive, number, length_m, line in rows:
        if len(lat_lon := np.reshape(json.loads(line), (-1, 2))):
            paths[drive, number].append(lat_lon)
        else:
            unlocated_m[drive, number] += length_m or 0
    passes = [[in_space(resampled(line, STEP_M)) for line in lines] for lines in paths.values()]
    day_count = len(set(days.values()))
    if route:
        lines = [in_space(line.lat_lon) for line in route]
        covered_m = _measure_near(lines, [line for each in passes for line in each])
        return Coverage(day_count, round(covered_m / 1000, 3), round(_measure_length(lines) / 1000, 3))
    covered_m, earlier = 0.0, list[Array]()
    for lines in passes:
        covered_m += _measure_length(lines) - _measure_near(lines, earlier)
        earlier += lines
    return Coverage(day_count, round(max(covered_m, *unlocated_m.values(), 0) / 1000, 3), None)


def _measure_length(lines: Sequence[Array]) -> float:
    return sum(float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum()) for line in lines)


def _measure_near(lines: Sequence[Array], paths: Sequence[Array]) -> float:
    """Return the metres of `lines` that lie within `WITHIN_M` of any of `paths`. All are (N, 3) in metres."""
    tree, length_m = KDTree(np.concatenate([np.zeros((0, 3)), *paths]), balanced_tree=False), 0.0
    for line in lines:
        is_near = np.isfinite(tree.query((line[1:] + line[:-1]) / 2, distance_upper_bound=WITHIN_M)[0])
        length_m += float(np.linalg.norm(np.diff(line, axis=0), axis=1)[is_near].sum())
    return length_m
