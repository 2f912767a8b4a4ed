"""Defects: each failure of an asset, from when it is found until a pass sees it mended."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cache
from itertools import chain

from wayside.core.findings import FAULTS, Status
from wayside.inventory.amend import unrevoked
from wayside.inventory.calendars import WorkingCalendar, list_stopped_days
from wayside.inventory.corrections import Action, Correction
from wayside.inventory.crew import ANSWERS, Entry, Event
from wayside.inventory.deadlines import compute_due, select_allowances
from wayside.inventory.drives import Run
from wayside.inventory.events import ContractEvent, EventKind
from wayside.inventory.holdings import Holding
from wayside.inventory.incidents import Incident, IncidentBuilder, create_incident, find_incident
from wayside.inventory.ledger import Ledger
from wayside.inventory.row_statements import RowState
from wayside.inventory.timeline import Spell


class DefectState(StrEnum):
    OPEN = "open"
    ORDERED = "ordered"
    DONE = "done"  # By the crew's word. No pass has settled it since.
    REOPENED = "reopened"  # A pass after that still showed the fault.
    VERIFIED = "verified"
    RETIRED = "retired"


class Source(StrEnum):
    """Who established a fault or its repair."""

    CAMERA = "camera"
    PERSON = "person"
    REPORTED = "reported"


TO_DO = (DefectState.OPEN, DefectState.ORDERED, DefectState.REOPENED)


@dataclass(frozen=True, slots=True)
class Defect:
    holding: Holding
    spell: Spell  # Its `seen` is empty for a reported fault that no pass has shown.
    since: str  # The day on which it was found, or without a date the drive.
    fault: Status  # As it was last seen.
    state: DefectState
    found: date | None
    due: date | None
    ordered: date | None
    done: date | None
    verified: date | None
    reopened: date | None
    until: date | None  # When it was mended or retired, or else the as-of date.
    remark: str | None
    is_reported: bool
    restored: date | None  # The crew's date if any pass verifies it, even after the as-of date.
    reports: Sequence[ContractEvent]
    stops: Sequence[ContractEvent]
    photos: Sequence[ContractEvent]
    stated_end: date | None  # The date of the statement about its register row that ends it, if that is past.
    former_holding: Holding | None = None  # If it was found under an earlier register.

    @property
    def origin(self) -> Holding:
        """Its holding as it was listed when it was found."""
        return self.former_holding or self.holding

    @property
    def defect_id(self) -> str:
        return f"{self.origin.name}/{self.since}"

    @property
    def runs(self) -> dict[str, Run | None]:
        """The passes that show it."""
        found = self.spell.seen[0][0] if self.spell.seen else None
        return {"before": self.spell.before, "found": found, "after": self.spell.after}

    @property
    def first_fault(self) -> Status:
        return (self.reports[0].fault or self.fault) if self.is_reported else self.spell.seen[0][1]

    @property
    def source(self) -> Source:
        if self.is_reported:
            return Source.PERSON if self.reports[0].kind == EventKind.STATEMENT else Source.REPORTED
        return self._get_source(self.spell.seen[0][0])

    @property
    def verified_by(self) -> Source | None:
        return self._get_source(self.spell.after) if self.spell.after else Source.PERSON if self.verified else None

    def _get_source(self, run: Run) -> Source:
        return Source.PERSON if run in self.holding.person_runs else Source.CAMERA

    @property
    def days_open(self) -> int | None:
        return max((self.until - self.found).days, 0) if self.until and self.found else None

    @property
    def days_late(self) -> int | None:
        """The calendar days after `due` on which the clock was not stopped."""
        if not (self.until and self.due):
            return None
        stopped_count = sum(self.due < day <= self.until for day in list_stopped_days(self.stops))
        return max((self.until - self.due).days - stopped_count, 0)

    def is_in_place(self, day: date) -> bool | None:
        """Return what this defect implies for its asset at the end of `day`, or None if the passes decide."""
        if not self.found or day < self.found or (self.spell.after and (not self.verified or self.verified <= day)):
            return None
        if self.stated_end and self.stated_end <= day:
            return None
        return bool(self.restored and self.restored <= day)


class DefectBook:
    """Works them out from the timelines, the orders, the crews' reports and the events."""

    def __init__(self, ledger: Ledger, as_of: date | None = None) -> None:
        """Open defects are counted up to `as_of`, and later events are excluded.

        The default counts up to today and excludes nothing, since a camera's clock may be ahead.
        """
        self.as_of, self.cutoff = as_of or date.today(), as_of or date.max
        survey = ledger.survey
        self._drives, self._get_rules, self._crew = survey.drives, cache(survey.agency.days_allowed), survey.crew
        self._first_day = max(ledger.first_day, survey.agency.get_terms().start or date.min)
        self._orders: dict[str, list[Correction]] = defaultdict(list)
        for each in unrevoked(ledger.corrections):
            self._orders[each.asset_id] += [each] * (each.action == Action.ORDER)
        events = survey.events.read()
        self._survey, self._calendar = survey, WorkingCalendar(events)
        self._stops = [each for each in events if each.kind == EventKind.STOP and each.day <= self.cutoff]
        self._events_by_owner: dict[tuple[EventKind, str | None], list[ContractEvent]] = defaultdict(list)
        for event in events:
            self._events_by_owner[event.kind, event.owner].append(event)

    def of(self, holding: Holding) -> Iterator[Defect]:
        if holding.is_excluded:
            return
        if not (holding.timeline.spells or holding.statements or self._get_events(EventKind.FAULT, holding)):
            return
        entries, photos = self._crew.of(holding.owners), self._get_events(EventKind.PHOTO, holding)
        for incident in (incidents := self._list_incidents(holding, entries)):
            if (incident.found or date.min) <= self.cutoff:
                own_entries = self._filter_records(entries, incident.since, incidents)
                own_photos = self._filter_records(photos, incident.since, incidents)
                yield self._build_defect(holding, incident, own_entries, own_photos)

    def get_entries(self, defect: Defect) -> list[Entry]:
        """Return the crew's entries for `defect`, in the order of arrival."""
        entries = self._crew.of(defect.holding.owners)
        return self._filter_records(entries, defect.since, self._list_incidents(defect.holding, entries))

    def resolve_since(self, holding: Holding, since: str) -> str | None:
        """Return the current `since` of the defect of `holding` whose id ends, or once ended, in `since`."""
        incident = find_incident(since, self._list_incidents(holding, self._crew.of(holding.owners)), self._drives)
        return incident.since if incident else None

    def _get_events(self, kind: EventKind, holding: Holding) -> list[ContractEvent]:
        return [event for owner in holding.owners for event in self._events_by_owner.get((kind, owner), ())]

    def _list_incidents(self, holding: Holding, entries: Sequence[Entry]) -> list[Incident]:
        drives, asset_id = self._drives, holding.asset.asset_id
        if not ((reports := self._get_events(EventKind.FAULT, holding)) or holding.statements):
            return [create_incident(spell, drives) for spell in holding.timeline.spells]
        observations = holding.observations or self._survey.observations([asset_id], evidence=False).get(asset_id, ())
        sound_runs = [(drives.by_name[each.drive].id, each.pass_number) for each in observations if each.is_sound]
        return IncidentBuilder(drives, entries).build(holding.timeline.spells, sound_runs, reports, holding.statements)

    def _filter_records[Record: (Entry, ContractEvent)](
        self, records: Sequence[Record], since: str, incidents: Sequence[Incident]
    ) -> list[Record]:
        matches = (find_incident(record.found or "", incidents, self._drives) for record in records)
        return [record for record, match in zip(records, matches, strict=True) if match and match.since == since]

    def _is_past(self, run: Run) -> bool:
        return (self._drives.day_of(run) or date.min) <= self.cutoff

    def _build_defect(
        self, holding: Holding, incident: Incident, entries: list[Entry], photos: list[ContractEvent]
    ) -> Defect:
        day_of, spell = self._drives.day_of, incident.spell
        # Whatever the cutoff, a crew's date that any later pass refutes never counts, and one that it verifies does.
        done, reopened = _reported(entries, [day for run, _ in spell.seen if (day := day_of(run))])
        restored = done if spell.after or incident.ending == RowState.PRESENT else None
        stated_end = incident.ended if incident.ended and incident.ended <= self.cutoff else None
        retired = incident.ended if incident.ending == RowState.NO_SUCH_ASSET else holding.retired
        done, reopened, ordered, retired = (
            day if day and day <= self.cutoff else None
            for day in (done, reopened, self._ordered(holding, incident, entries), retired)
        )
        if not (spell.after and self._is_past(spell.after)):
            spell = Spell(spell.before, [step for step in spell.seen if self._is_past(step[0])])
        reports = [each for each in incident.reports if each.day <= self.cutoff]
        verified = day_of(spell.after) if spell.after else stated_end if incident.ending == RowState.PRESENT else None
        states = {
            DefectState.VERIFIED: spell.after or verified,
            DefectState.RETIRED: retired,
            DefectState.DONE: done,
            DefectState.REOPENED: reopened,
            DefectState.ORDERED: ordered,
        }
        state = next((state for state, holds in states.items() if holds), DefectState.OPEN)
        ended = min(filter(None, (done, verified, retired)), default=None)
        stops = self._select_stops(holding, incident.found, ended)
        faults = [(day, fault) for run, fault in spell.seen if (day := day_of(run))]
        due = self._compute_due(holding, faults + [(each.day, each.fault) for each in reports if each.fault], stops)
        remarks = [*map(_describe_report, reports), *(entry.remark for entry in entries)]
        return Defect(
            holding, spell, incident.since, self._get_latest_fault(spell, reports), state, incident.found, due, ordered,
            done, verified, reopened, ended or (None if spell.after else self.as_of),
            "\n".join(dict.fromkeys(filter(None, remarks))) or None, incident.is_reported, restored, reports, stops,
            [each for each in photos if each.day <= self.cutoff], stated_end,
        )  # fmt: skip

    def _get_latest_fault(self, spell: Spell, reports: Sequence[ContractEvent]) -> Status:
        """Return the worst of the last pass's fault and those that were reported since."""
        last_day = (self._drives.day_of(spell.seen[-1][0]) if spell.seen else None) or date.min
        faults = {fault for _, fault in spell.seen[-1:]} | {each.fault for each in reports if each.day >= last_day}
        return next(fault for fault in FAULTS if fault in faults)

    def _select_stops(self, holding: Holding, found: date | None, ended: date | None) -> list[ContractEvent]:
        """The register's own kilometre counts before the asset's, as it does for sections."""
        item = holding.row if holding.row and holding.row.chainage_m is not None else holding.asset
        return [
            stop
            for stop in self._stops
            if found and found < (stop.last_day or stop.day) and stop.day <= (ended or date.max)
            if stop.covers(holding.owners, item.road or holding.asset.road, item.chainage_m)
        ]

    def _compute_due(
        self, holding: Holding, faults: list[tuple[date, Status]], stops: Sequence[ContractEvent]
    ) -> date | None:
        """Each fault's time runs from the day on which it was first seen or reported, under the rules of that day.

        It does not run before the contract starts, or before its asset is in the contract.
        """
        first_days = {fault: max(day, self._first_day) for day, fault in sorted(faults, reverse=True)}
        stopped_days = list_stopped_days(stops)
        deadlines = (
            compute_due(day, allowance, self._calendar, stopped_days)
            for fault, day in first_days.items()
            for allowance in select_allowances(fault, holding.asset, self._get_rules(day))
        )
        return min(deadlines, default=None)

    def _get_last_day(self, incident: Incident) -> date | None:
        return self._drives.day_of(incident.spell.after) if incident.spell.after else incident.ended

    def _ordered(self, holding: Holding, incident: Incident, entries: list[Entry]) -> date | None:
        """An order is for the spell that no sound sighting parts it from."""
        drives, days = self._drives, [entry.day for entry in entries if entry.event == Event.ORDERED and entry.day]
        spell, first_day = incident.spell, incident.found if incident.is_reported else None
        for order in chain(*(self._orders.get(owner, ()) for owner in holding.owners)):
            if order.day:  # An order for a register row names its defect by the day on which that was found.
                if incident.found and incident.found <= order.day <= (self._get_last_day(incident) or date.max):
                    days.append(order.made.date())
                continue
            if first_day and order.made.date() < first_day:
                continue
            at = drives.order_of(order.run)
            if (not spell.before or drives.order(spell.before) <= at) and (
                not spell.after or at < drives.order(spell.after)
            ):
                days.append(order.made.date())
        return min(days, default=None)


def _describe_report(report: ContractEvent) -> str:
    heading = f"Reported {report.fault} on {report.day}" + (f" by {report.reporter}" if report.reporter else "")
    return f"{heading}: {report.remark}" if report.remark else heading


def _reported(entries: list[Entry], faulty: list[date]) -> tuple[date | None, date | None]:
    """The day of the crew's last word if it stands, and the last day on which a pass refuted one.

    A pass on the very day may have come before the crew.
    """
    done = reopened = None
    for entry in (entry for entry in entries if entry.event in ANSWERS):
        refuted = next((day for day in faulty if entry.day and day > entry.day), None)
        done, reopened = None if refuted else entry.day, refuted or reopened
    return done, reopened
