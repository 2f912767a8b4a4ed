"""Saying how a route or a register was understood."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from wayside.inventory.agency.chainage import at_kilometres
from wayside.inventory.agency.columns import road_key
from wayside.inventory.agency.records import Account, CentreLine, Register

MOST_NAMED = 5


def join_limited(items: Sequence[str], separator: str = ", ") -> str:
    """Join the first `MOST_NAMED` of `items`, and count the rest."""
    remainder = f" and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + remainder


def of_route(route: Sequence[CentreLine], accounts: Sequence[Account]) -> Iterator[str]:
    for account in accounts:
        yield f"Route {account.path.name}: {_roles(account.titles)}."
        yield from (f"  {note}" for note in dict.fromkeys(account.notes))
    roads = dict.fromkeys(line.road for line in route)
    spans = [f"{road} {_span([line for line in route if line.road == road])}" for road in islice(roads, MOST_NAMED)]
    yield f"  {len(roads):,} road{'s' * (len(roads) != 1)}: {'; '.join(spans)}{'; …' * (len(roads) > MOST_NAMED)}."


def of_register(register: Register, source: Path | None, route: Sequence[CentreLine]) -> Iterator[str]:
    yield f"Register{f' {source.name}' if source else ''}: {_roles(register.titles)}."
    yield from (f"  {note}" for note in register.notes)
    if "id" not in register.titles:
        yield "  No column is the id, so its rows are named by their positions. Name one with --column id=NAME."
    lacking, others = unplaced(register, route), sum(row.other_kind for row in register.rows)
    count, besides = len(register.rows), f", and {others:,} of other kinds" * (others > 0)
    yield f"  {count - len(lacking) - others:,} of {count:,} rows placed{besides}."
    yield from (f"  Not placed: {why_unplaced(register, at, route)}." for at in lacking[:MOST_NAMED])
    if len(lacking) > MOST_NAMED:
        yield f"  And {len(lacking) - MOST_NAMED:,} more, whose outcome is no_position."


def unplaced(register: Register, route: Sequence[CentreLine]) -> list[int]:
    """The numbers of the rows that have no place, unless they are of other kinds."""
    rows = {at: row for at, row in enumerate(register.rows) if row.lat is None and not row.other_kind}
    metres = np.array([row.chainage_m for row in rows.values()], float)
    lines = at_kilometres(route, [row.road for row in rows.values()], metres)[0] if rows else ()
    return [at for at, line in zip(rows, lines, strict=True) if line < 0]


def why_unplaced(register: Register, number: int, route: Sequence[CentreLine]) -> str:
    row, roads = register.rows[number], {road_key(line.road) for line in route}
    own = [line for line in route if road_key(line.road) == road_key(row.road) or (not row.road and len(roads) == 1)]
    if number in register.faults or row.chainage_m is None:
        why = register.faults.get(number, "it has no coordinates and no kilometre")
    elif own:
        why = f"km {row.chainage_m / 1000:.3f} is not on {own[0].road}, which has {_span(own)}"
    elif route:
        why = f"the route has no road {row.road!r}" if row.road else "it names no road"
    else:
        why = "it has only a kilometre, and there is no route"
    return f"{row.register_id} ({why})"


def _roles(titles: Mapping[str, str]) -> str:
    return ", ".join(f"{role} is “{title}”" for role, title in titles.items()) or "no column has a role"


def _span(lines: Sequence[CentreLine]) -> str:
    first, last = min(line.chainage_m[0] for line in lines), max(line.chainage_m[-1] for line in lines)
    return f"km {round(first / 1000, 3) + 0:.3f} to {last / 1000:.3f}{f' in {len(lines)} lines' * (len(lines) > 1)}"
