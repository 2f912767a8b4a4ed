"""Which of a file's columns holds what."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from wayside.core.errors import InputError
from wayside.core.tables import plain_name
from wayside.inventory.agency import names as usual
from wayside.inventory.agency.names import FAMILIES, NAMES, VAGUE

MILE_M, FOOT_M = 1609.344, 0.3048
UNITS = {usual.IN_KM: 1000.0, usual.IN_MILES: MILE_M, usual.IN_METRES: 1.0, usual.IN_FEET: FOOT_M}
ALONG = {"km": 1000.0, "metres": 1.0, "miles": MILE_M}  # The roles that hold a distance along the road.
PLACING = ("x", "y", "point", *ALONG, "from_km", "to_km")
MAX_TITLE_LENGTH = 80
YEAR = r"\b(19|20)\d\d\b"
TITLE_OR_VALUE = r"[xyen]|east|north|est|este|leste|norte|no|long|km|pk|pr|mp|mile ?(post|marker)"
_UNIT, _STEM = "|".join(UNITS), f"{usual.IN_KM}|{usual.IN_MILES}|{usual.UNITLESS}"


def named_columns(options: Sequence[str]) -> dict[str, str]:
    """From `ROLE=NAME`. `ROLE=-` leaves a role without a column, which an empty name stands for."""
    named = {role.strip().lower(): name.strip() for role, _, name in (option.partition("=") for option in options)}
    named = {{"lon": "x", "lat": "y", "wkt": "point"}.get(role, role): name for role, name in named.items()}
    if wrong := [role for role, name in named.items() if role not in NAMES or not (plain_name(name) or name == "-")]:
        raise InputError(f"--column {wrong[0]}", "is not ROLE=NAME", f"The roles are {', '.join(NAMES)}.")
    return {role: plain_name(name) for role, name in named.items()}


def roles_in(names: Sequence[str], named: Mapping[str, str], roles: Collection[str] = NAMES) -> dict[str, str]:
    """Each role's column. One that the user named comes before the usual names."""
    found = {role: name for role, name in named.items() if name and name in names and role in roles}
    if {"x", "y"} <= {*roles} - {*found, *named}:
        free = [name for name in names if name not in found.values()]
        tries = [(family, False) for family in FAMILIES[:3]] + [(family, True) for family in FAMILIES]
        pairs = ([_called(axis, free, besides=besides) for axis in family] for family, besides in tries)
        axes = next(({"x": x, "y": y} for x, y in pairs if x and y), None)
        found |= axes or find_axis_pair(free)
    for role, own in NAMES.items():
        if role in roles and role not in found and named.get(role) != "":
            free = [name for name in names if name not in found.values()]
            name = _called(own, free, besides=role in ("x", "y", "point"))
            by_unit = sorted((name for name in free if distance_role(name) == role), key=lambda name: not unit_of(name))
            found |= {role: name or by_unit[0]} if name or by_unit else {}
    return found


def vague_column(role: str, names: Sequence[str]) -> str | None:
    return _called(VAGUE[role], names)


def is_of(family: tuple[str, str], x: str, y: str) -> bool:
    for listed_family in FAMILIES:
        if all(_called(axis, [name], besides=True) for axis, name in zip(listed_family, (x, y), strict=True)):
            return listed_family == family
    return all((parsed := _parse_axis_title(name)) and parsed.family == family for name in (x, y))


class _AxisTitle(NamedTuple):
    family: tuple[str, str]
    role: str
    qualifier: str  # The title without its axis words.


def find_axis_pair(names: Sequence[str], families: Iterable[tuple[str, str]] = usual.AXIS_WORDS) -> dict[str, str]:
    """Return the roles x and y of two titles that differ only in their axis words, as SHAPE_LNG and SHAPE_LAT do."""
    titles = {parsed: name for name in names if (parsed := _parse_axis_title(name))}
    for family in families:
        for title, name in titles.items():
            if (title.family, title.role) == (family, "x") and (other := titles.get(title._replace(role="y"))):
                return {"x": name, "y": other}
    return {}


@lru_cache(4096)
def _parse_axis_title(name: str) -> _AxisTitle | None:
    """A word precedes a letter, so that `X (North)` is the northing. Only degrees may be joined to their qualifier."""
    if len(name) > MAX_TITLE_LENGTH or re.search(usual.NOT_A_POSITION, name):
        return None
    words = " ".join(_split_axis_letters(name))
    any_axis_word = "|".join(pattern for patterns in usual.AXIS_WORDS.values() for pattern in patterns)
    for family, patterns in usual.AXIS_WORDS.items():
        for role, pattern in zip("xy", patterns, strict=True):
            expression = rf"\b({pattern})(?![a-z])"
            if family == usual.DEGREES:
                expression += rf"|({pattern})\d*$|^({pattern})(?=dd|dec|deg|wgs)"
            if re.search(expression, words):
                qualifier = re.sub(rf"\b({any_axis_word})\b|{expression}", "", words).split()
                return _AxisTitle(
                    family, role, " ".join(word for word in qualifier if word not in ("e", "n", "w", "s"))
                )
    return None


def is_data_row(names: Sequence[str]) -> bool:
    """Return whether a row has numbers that no header has, although some cells read as titles, as E and N do."""
    numbers = [name for name in names if re.fullmatch(r"\d+( \d+)?", name) and not re.search(YEAR, name)]
    if any(re.search(r"^\d+ \d{5}$|\b\d+ \d{6,}\b", name) for name in names):  # As precise as a coordinate.
        return True
    return bool(numbers) and all(re.fullmatch(TITLE_OR_VALUE, name) for name in roles_in(names, {}).values())


def _called(listed: str, names: Sequence[str], *, besides: bool = False) -> str | None:
    """The first of the listed that is among the names, as it is or with words `besides`."""
    ranks = _ranks(listed)
    found = [
        (level, ranks[key], at)
        for at, name in enumerate(names)
        for level, key in enumerate(_keys(name)[: 1 + besides])
        if key in ranks
    ]
    return names[min(found)[2]] if found else None


@lru_cache(64)
def _ranks(listed: str) -> dict[str, int]:
    return {name: at for at, name in enumerate(listed.replace(" ", "").split(",")) if name}


@lru_cache(4096)
def _keys(name: str) -> tuple[str, str]:
    words = _split_axis_letters(name)
    bare = [word for word in words if not re.fullmatch(usual.BESIDES, word)]
    return "".join(words), "".join(bare[:-1] if len(bare) > 1 and bare[-1] in ("n", "e") else bare)


def _split_axis_letters(name: str) -> list[str]:
    return re.sub(r"\b([xy])(?=coord|koord|utm)|(?<=coord|koord)(?=[xy]\b)|(?<=utm)(?=[xy]\b)", r"\1 ", name).split()


def says_unit(name: str) -> bool:
    """Whether it says no more than a unit or a datum."""
    return bool(re.match(r"(?!h\d)[a-z]", name)) and (not _keys(name)[1] or bool(re.fullmatch(_UNIT, name)))


@lru_cache(4096)
def distance_role(name: str) -> str | None:
    """For a name such as Milepost, Chainage (m) or PKINICIO. One that does not tell its unit counts as `km`."""
    key = _keys(name)[0]
    if len(key) > 50:
        return None
    if re.fullmatch(rf"({_STEM})((in|en)?({_UNIT}|{_STEM}|plusm|km(m|plusm)))?", key) and key not in ("mi", "pr", "ch"):
        return {1.0: "metres", FOOT_M: "metres", MILE_M: "miles"}.get(unit_of(name) or 0, "km")
    for role, end in (("from_km", usual.FROM), ("to_km", usual.TO)):
        if re.fullmatch(rf"(({end})({_STEM})|({_STEM})(de)?({end}))({_UNIT})?", key):
            return role
        if re.fullmatch(rf"({end}) ({_UNIT})|({_UNIT}) ({end})|(?=\w{{3}}|to)({end})", name):
            return role
    return "km" if name == "pr" else None


@lru_cache(4096)
def unit_of(name: str) -> float | None:
    """In metres, if the name tells it. The last word that is a unit counts, but in `km+m` the first."""
    key, ends = _keys(name)[0][:50], f"{usual.FROM}|{usual.TO}"
    if re.search(rf"km(plus)?({usual.IN_METRES})$", key) or key in ("pki", "pkd", "pkf"):
        return 1000
    for word in (*name.split()[::-1], key):
        for unit, metres in UNITS.items():
            joined = rf"({ends})?({unit})(de)?({ends})?" if metres >= 1000 else unit  # Else "from" has an m in it.
            if re.fullmatch(rf"{joined}|({usual.UNITLESS})({unit})", word):
                return metres
    return MILE_M if key in ("bmp", "emp") else None


def unit_in(role: str, name: str) -> float:
    """A milepost is in miles, even if it is named as `km`."""
    unit = unit_of(name) or ALONG.get(role, 1000)
    return unit if role not in ("metres", "miles") or unit == FOOT_M else ALONG[role]


def road_key(name: str | None) -> str:
    """N-340, N 340 and n340 are one road."""
    return plain_name(name or "").replace(" ", "")
