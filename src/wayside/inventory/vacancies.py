"""Having each pass look at the places of the register's rows that have no asset."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from scipy.spatial import KDTree

from wayside.change.measure import evidence_frame
from wayside.change.thresholds import Thresholds
from wayside.change.vacancy import Look, Verge, attach_view, look_for
from wayside.core.arrays import Array
from wayside.core.digest import Digest
from wayside.core.findings import Reason, Verdict
from wayside.core.geodesy import in_space, to_metres
from wayside.core.labels import Kind
from wayside.core.progress import Progress, counted
from wayside.inventory.agency.chainage import direction_at
from wayside.inventory.agency.coverage import WITHIN_M
from wayside.inventory.agency.records import RegisterRow
from wayside.inventory.ledger import Ledger
from wayside.inventory.pictures import draw_picture, named
from wayside.inventory.stretches import StoredStretch

ANCHORS, ANCHORS_WITHIN_M = 4, 150
# Along and across the road: where neighbours show how the register lies to this pass, and where none do.
ANCHORED_M, UNANCHORED_M = (5.0, 1.5), (10.0, 4.0)
USUAL_VERGE_M = 4.5  # From the centre line.


def look_at_vacancies(ledger: Ledger, limits: Thresholds, progress: Progress) -> bool:
    """In the stretches that have not done so for this register. Gives whether there were any."""
    survey = ledger.survey
    unlooked = "has_frames AND id NOT IN (SELECT stretch FROM looked)"
    if not ledger.reconciliation.rows or not (stretches := survey.stretches.where(unlooked)):
        return False
    days = [survey.drives.by_id[stretch.drive].day or date.max for stretch in stretches]
    for period in (*ledger.earlier_ledgers, ledger):
        dated = zip(stretches, days, strict=True)
        if own := [stretch for stretch, day in dated if period.first_day <= day <= period.last_day]:
            _look_in_stretches(period, own, limits, progress)
    return True


def _look_in_stretches(
    ledger: Ledger, stretches: Sequence[StoredStretch], limits: Thresholds, progress: Progress
) -> None:
    survey, register = ledger.survey, ledger.reconciliation
    vacant = [
        (number, row)
        for number, row in enumerate(register.placed)
        if number not in register.matches and row.lat is not None and not row.other_kind
    ]
    tree = KDTree(in_space(np.reshape([(row.lat, row.lon) for _, row in vacant], (-1, 2))))
    numbers = {asset.asset_id: number for number, (asset, _) in register.matches.items()}
    for stretch in counted(stretches, "Checking the register", progress):
        survey.database.execute("INSERT INTO looked VALUES (?)", [stretch.id])
        if (outline := survey.stretches.outline(stretch.id)).origin:
            reach_m = outline.scene.path.length + WITHIN_M
            near = [vacant[at] for at in tree.query_ball_point(in_space(np.array([outline.origin]))[0], reach_m + 50)]
            if near := [each for each in near if _is_beside(each[1], outline)]:
                _look(ledger, stretch, near, numbers, limits)


def _station(row: RegisterRow, digest: Digest) -> tuple[float, float]:
    assert digest.origin
    return digest.scene.path.station(to_metres(np.array([(row.lat, row.lon)]), digest.origin)[0])


def _is_beside(row: RegisterRow, digest: Digest) -> bool:
    """Each place is left to the stretch that came up to it from afar."""
    along, offset = _station(row, digest)
    return abs(offset) < WITHIN_M and digest.lead_in_m <= along < digest.scene.path.length


def _look(
    ledger: Ledger,
    stretch: StoredStretch,
    rows: Sequence[tuple[int, RegisterRow]],
    numbers: dict[str, int],
    limits: Thresholds,
) -> None:
    survey, register = ledger.survey, ledger.reconciliation
    if not (digest := survey.stretches.digest(stretch.id)).keyframes:
        return
    sighted = survey.database.execute(
        "SELECT asset_id, sighting FROM evidence JOIN assets ON id = asset WHERE stretch = ? AND sighting >= 0",
        [stretch.id],
    )
    taken = {numbers[name]: digest.sightings[at] for name, at in sighted if name in numbers}
    anchors = [
        (place, np.subtract(digest.scene.path.station(sighting.shape.foot), place))
        for number, sighting in taken.items()
        if (place := _by_register(ledger, number, digest))
    ]
    for number, row in rows:
        earlier = [
            seen for seen in ledger.looks.get(number, ()) if seen.evidence and seen.evidence.stretch == digest.key
        ]
        if any(seen.is_a_loss for seen in earlier):
            continue
        kind, frame = row.kind or Kind.POST, None
        if place := _by_register(ledger, number, digest):
            look = look_for(kind, _locate_verge(place, anchors), digest, list(taken.values()), limits)
        else:  # Without a side there is no verge to judge, but a person can review the road at that kilometre.
            road = Verge(*_station(row, digest), *UNANCHORED_M)
            look = attach_view(Look(Verdict.UNSEEN, Reason.INCONCLUSIVE), kind, road, digest)
        if look.shape and look.box is not None:
            frame = named(
                evidence_frame(digest, look.view, look.box, look.shape), survey.drives.by_id[stretch.drive].day
            )
            draw_picture(survey, digest, frame, look.verdict)
        outdated = {seen.picture for seen in earlier} - {frame and frame.picture}
        survey.database.executemany("INSERT OR IGNORE INTO discards VALUES (?)", [(path,) for path in outdated])
        survey.looks.keep(register.placed[number], stretch.id, look.verdict, look.reason, frame)


def _locate_verge(position: tuple[float, float], anchors: Sequence[tuple[tuple[float, float], Array]]) -> Verge:
    """Return the verge at `position`, shifted like the nearest `anchors`: other rows' positions and shifts."""
    near = sorted(anchors, key=lambda each: abs(each[0][0] - position[0]))[:ANCHORS]
    shifts = np.reshape([shift for (along, _), shift in near if abs(along - position[0]) < ANCHORS_WITHIN_M], (-1, 2))
    shift, reach = np.zeros(2), np.array(UNANCHORED_M)
    if len(shifts) > 1:
        shift = np.median(shifts, axis=0)
        reach = np.clip(2 * np.abs(shifts - shift).max(0), ANCHORED_M, UNANCHORED_M)
    return Verge(*(position + shift).tolist(), *reach.tolist())


def _by_register(ledger: Ledger, number: int, digest: Digest) -> tuple[float, float] | None:
    """Along and beside the path. A row that has only a kilometre lies on the centre line, and needs its side."""
    given, row = ledger.reconciliation.rows[number], ledger.reconciliation.placed[number]
    if row.lat is None or (given.lat is None and not row.side):
        return None
    along, offset = _station(row, digest)
    if given.lat is None:
        rising = direction_at(ledger.route, row) @ digest.scene.path.direction_at(along) > 0
        offset += USUAL_VERGE_M * (1 if rising == (row.side == "right") else -1)
    return along, offset
