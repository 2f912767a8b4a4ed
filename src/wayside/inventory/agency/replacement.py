"""What a survey loses when a route, a register or a table of sections replaces the one that it has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wayside.inventory.agency.chainage import at_kilometres
from wayside.inventory.agency.columns import road_key
from wayside.inventory.agency.records import CentreLine, RegisterRow, Section
from wayside.inventory.agency.telling import join_limited

MIN_LOST_LENGTH_M = 100  # A road that is drawn again differs by less.


class AgencyRecords(NamedTuple):
    route: Sequence[CentreLine]
    rows: Sequence[RegisterRow]
    sections: Sequence[Section]


def describe_losses(stored: AgencyRecords, new: AgencyRecords) -> list[str]:
    """Return a message for each part of `stored` that `new` replaces without including it. An empty part stays."""
    return [*_describe_route(stored, new), *_describe_register(stored, new), *_describe_sections(stored, new)]


def _describe_route(stored: AgencyRecords, new: AgencyRecords) -> Iterator[str]:
    if not stored.route or not new.route:
        return
    lost_m: dict[str, float] = {}
    for line in stored.route:
        midpoints_m, is_kept = (
            (line.chainage_m[1:] + line.chainage_m[:-1]) / 2,
            np.zeros(len(line.chainage_m) - 1, bool),
        )
        for other in (each for each in new.route if road_key(each.road) == road_key(line.road)):
            is_kept |= (other.chainage_m[0] <= midpoints_m) & (midpoints_m <= other.chainage_m[-1])
        lost_m[line.road] = lost_m.get(line.road, 0) + float(np.diff(line.chainage_m)[~is_kept].sum())
    new_roads = {road_key(line.road) for line in new.route}
    roads = [
        f"{length_m / 1000:,.1f} km of {road}"
        for road, length_m in lost_m.items()
        if length_m >= MIN_LOST_LENGTH_M or road_key(road) not in new_roads
    ]
    if not roads:
        return
    rows = [row for row in new.rows or stored.rows if row.lat is None and not row.other_kind]
    names, chainage_m = [row.road for row in rows], np.array([row.chainage_m for row in rows], float)
    was_placed, is_placed = (at_kilometres(each.route, names, chainage_m)[0] >= 0 for each in (stored, new))
    row_count = int((was_placed & ~is_placed).sum())
    yield (
        f"This replaces the survey's route, and lacks {join_limited(roads)}. Assets there lose their road and"
        " kilometre, and later drives there are skipped."
        + f" Register rows that lose their position, and so their asset: {row_count:,}." * (row_count > 0)
        + " To keep both routes, give their files together."
    )


def _describe_register(stored: AgencyRecords, new: AgencyRecords) -> Iterator[str]:
    new_ids = {row.register_id for row in new.rows}
    if new_ids and (lost_ids := [row.register_id for row in stored.rows if row.register_id not in new_ids]):
        yield (
            f"This replaces the survey's register, and lacks {len(lost_ids):,} of its {len(stored.rows):,} ids:"
            f" {join_limited(lost_ids)}. Their assets lose these ids, and without another row leave the indicators"
            " while it applies. To keep both registers, give their files together."
        )


def _describe_sections(stored: AgencyRecords, new: AgencyRecords) -> Iterator[str]:
    new_names = {section.name for section in new.sections}
    if new_names and (lost := list(dict.fromkeys(each.name for each in stored.sections if each.name not in new_names))):
        yield (
            f"This replaces the survey's sections, and lacks {join_limited(lost)}. While they apply, the indicators are"
            " regrouped, by kilometre where no section is left. To keep both tables, give their files together."
        )
