"""The sections by which a contract is paid."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from math import inf, isnan
from pathlib import Path

from wayside.core.errors import InputError
from wayside.inventory.agency.columns import road_key, roles_in, unit_in, unit_of
from wayside.inventory.agency.distances import column_of_metres, may_be_grouped, not_a_distance, tells_its_unit
from wayside.inventory.agency.drafts import Sheet
from wayside.inventory.agency.records import Section
from wayside.inventory.agency.sheets import read_sheets

ROLES = ("section", "road", "from_km", "to_km", "id")


class Sections:
    def __init__(self, sections: Iterable[Section]) -> None:
        self._by_road, self._key = defaultdict(list), cache(road_key)
        for section in sorted(sections, key=lambda each: each.from_m):
            self._by_road[road_key(section.road)].append(section)
        self._kilometre = cache(lambda road, km: Section(f"{road} km {km}".strip(), road, 1000 * km, 1000 * km + 1000))

    def at(self, road: str | None, metres: float | None) -> Section:
        """Where none is given, each kilometre is one."""
        if metres is None:
            return Section(road or "no position", road or "", inf, inf)
        own = self._by_road.get(self._key(road)) or self._by_road.get("", [])
        if (at := bisect_right(own, metres, key=lambda each: each.from_m)) and metres <= own[at - 1].to_m:
            return own[at - 1]
        return self._kilometre(road or "", max(int(metres // 1000), 0))


def match_roads(sections: Iterable[Section], roads: Iterable[str]) -> dict[str, str | None]:
    """Return, for each road that `sections` name, the one among `roads` that it means."""
    by_key = {road_key(road): road for road in roads}
    return {section.road: by_key.get(road_key(section.road)) for section in sections if section.road}


def read_sections(paths: Sequence[Path], named: Mapping[str, str]) -> list[Section]:
    """Return the sections of all `paths`, which must not overlap. One that is stated twice is taken once."""
    sources: dict[Section, tuple[Path, str]] = {}
    for path in paths:
        for section, location in _read_section_file(path, named):
            sources.setdefault(section, (path, location))
    for first, second in pairwise(sorted(sources, key=lambda each: (road_key(each.road), each.from_m))):
        if road_key(first.road) == road_key(second.road) and second.from_m < first.to_m:
            (path, location), (other_path, other_location) = sources[first], sources[second]
            other_location += f" of {other_path.name}" if other_path != path else ""
            raise InputError(path, f"{location} and {other_location} overlap", "Let each place lie in one section.")
    return list(sources)


def _read_section_file(path: Path, named: Mapping[str, str]) -> list[tuple[Section, str]]:
    """Return each section with its location in the file."""

    def is_header(names: Sequence[str]) -> bool:
        roles = roles_in(names, named, ROLES)
        ends = [
            role in named or len(roles) > 2 or unit_of(roles[role]) for role in ("from_km", "to_km") if role in roles
        ]
        return len(ends) == 2 and all(ends)  # A title may have From and To as well.

    found = []
    for sheet in (sheet for sheet in read_sheets(path, is_header, geometries=False) if is_header(sheet.names)):
        roles = roles_in(sheet.names, named, ROLES)
        ends = (_metres(sheet, role, roles[role], role in named, path) for role in ("from_km", "to_km"))
        for (place, row), first, last in zip(sheet.rows(), *ends, strict=True):
            cells = {role: row[name] for role, name in roles.items()}
            if first is None or last is None:
                if first is last and len([cell for cell in row.values() if cell]) < 2:
                    continue  # A caption or a footnote.
                raise InputError(path, f"{place} lacks one of its kilometres", "Give each section both its ends.")
            road, (low, high) = cells.get("road", ""), sorted((first, last))
            name = cells.get("section") or cells.get("id") or f"{road} km {low / 1000:g} to {high / 1000:g}".strip()
            found.append((Section(name, road, low, high), place))
    if not found:
        raise InputError(path, "holds no sections", "Give it the columns section, road, from_km and to_km.")
    return found


def _metres(sheet: Sheet, role: str, name: str, is_named: bool, path: Path) -> list[float | None]:
    texts, unit = sheet.column(name), unit_in(role, name)
    if not (is_named or unit_of(name) or all(map(tells_its_unit, filter(None, texts)))):
        raise InputError(path, f"does not tell the unit of {name!r}", "End its title in (km), (m) or (mi).")
    metres = column_of_metres(texts, unit, grouped=unit <= 1 and may_be_grouped(texts)).tolist()
    for place, text, value in zip(sheet.places, texts, metres, strict=True):
        if text and isnan(value):
            raise not_a_distance(text, place, path)
    return [None if isnan(value) else value for value in metres]
