"""Combining the faults that the camera saw with those that were reported, into one incident for each defect."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from operator import itemgetter

from wayside.core.findings import Status
from wayside.inventory.crew import ANSWERS, Entry
from wayside.inventory.drives import Drives, Run
from wayside.inventory.events import ContractEvent, EventKind
from wayside.inventory.row_statements import RowState, Statements
from wayside.inventory.timeline import Spell


@dataclass(slots=True)
class Incident:
    since: str  # The end of the defect's id.
    found: date | None
    spell: Spell  # Its `seen` is empty if no pass showed the fault.
    reports: list[ContractEvent] = field(default_factory=list)
    is_reported: bool = False  # Whether a report came before the first pass that showed it.
    ended: date | None = None  # The date of the statement about its register row that ends it.
    ending: RowState | None = None  # That statement.

    @property
    def is_open(self) -> bool:
        return not (self.spell.after or self.ended)


def create_incident(spell: Spell, drives: Drives) -> Incident:
    """Return the incident that begins with the first pass of `spell`."""
    drive = drives.by_id[spell.seen[0][0][0]]
    return Incident(str(drive.day or drive.name), drive.day, spell)


def find_incident(since: str, incidents: Sequence[Incident], drives: Drives) -> Incident | None:
    """Return the incident that the end of an id names. A late drive or report may have moved its first day."""
    if exact := [each for each in incidents if each.since == since]:
        return exact[0]
    if not (day := _parse_since(since)):
        return None
    matches = []
    for incident in incidents:
        before, after = (run and drives.day_of(run) for run in (incident.spell.before, incident.spell.after))
        after = after or incident.ended
        if (not before or before <= day) and (not after or day < after):
            matches.append(incident)
    begun = [each for each in matches if each.is_reported and each.found and each.found <= day]
    return begun[-1] if begun else next(iter(matches), None)


def _parse_since(since: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(since)
    return None


class IncidentBuilder:
    """Replays one item's passes, reports and statements by date, and on any day in that order."""

    def __init__(self, drives: Drives, entries: Sequence[Entry]) -> None:
        self._drives, self._answers = drives, [entry for entry in entries if entry.event in ANSWERS]
        latest_days = accumulate((drive.day or date.min for drive in drives.by_rank), max)
        self._sort_days = dict(zip(drives.by_id, latest_days, strict=True))  # Defined for undated drives too.
        self._incidents: list[Incident] = []
        self._last_sound: Run | None = None

    def build(
        self,
        spells: Sequence[Spell],
        sound_runs: Iterable[Run],
        reports: Iterable[ContractEvent],
        statements: Statements,
    ) -> list[Incident]:
        sightings = {run: (fault, spell) for spell in spells for run, fault in spell.seen}
        faulty_days = {self._drives.day_of(run) for run in sightings}
        last_by_day = {self._drives.day_of(run) or run[0]: run for run in sorted(sound_runs, key=self._drives.order)}
        runs = {run for run in last_by_day.values() if self._drives.day_of(run) not in faulty_days}
        runs |= {spell.after for spell in spells if spell.after} | sightings.keys()
        pending: list[tuple[date, ContractEvent | RowState]] = [(each.day, each) for each in reports]
        pending.extend(statements.items())
        pending.sort(key=itemgetter(0))
        for run in sorted(runs, key=self._drives.order):
            while pending and pending[0][0] < self._sort_days[run[0]]:
                self._add_record(*pending.pop(0))
            if run in sightings:
                self._add_sighting(run, *sightings[run])
            else:
                self._add_sound_pass(run)
        for day, record in pending:
            self._add_record(day, record)
        return self._incidents

    def _add_record(self, day: date, record: ContractEvent | RowState) -> None:
        if isinstance(record, ContractEvent):
            self._add_report(record)
        elif record != RowState.MISSING:
            for incident in (each for each in self._incidents if each.is_open):
                incident.ended, incident.ending = day, record
        else:
            self._add_report(ContractEvent(EventKind.STATEMENT, day, fault=Status.MISSING, reporter="the reviewer"))

    def _get_open_incident(self) -> Incident | None:
        return self._incidents[-1] if self._incidents and self._incidents[-1].is_open else None

    def _add_sighting(self, run: Run, fault: Status, spell: Spell) -> None:
        if incident := self._get_open_incident():
            incident.spell.seen.append((run, fault))
        else:
            self._incidents.append(create_incident(Spell(spell.before, [(run, fault)]), self._drives))

    def _add_report(self, report: ContractEvent) -> None:
        """A report joins the open incident, unless a crew had repaired that on an earlier day."""
        incident = self._get_open_incident()
        if incident and not ((done := self._get_done_day(incident, report.day)) and done < report.day):
            incident.reports.append(report)
        else:
            spell = Spell(self._last_sound, [])
            self._incidents.append(Incident(str(report.day), report.day, spell, [report], is_reported=True))

    def _add_sound_pass(self, run: Run) -> None:
        """Presence refutes `missing`. Any other fault may be invisible to the camera, unless a pass has shown it."""
        self._last_sound, day = run, self._sort_days[run[0]]
        next_found = date.max
        for incident in reversed(self._incidents):
            if incident.is_open:
                is_visible = incident.spell.seen or all(each.fault == Status.MISSING for each in incident.reports)
                if is_visible or (self._get_done_day(incident, min(day, next_found)) or date.max) <= day:
                    incident.spell.after = run
            next_found = incident.found or next_found

    def _get_done_day(self, incident: Incident, end: date) -> date | None:
        """Return the crew's latest date for `incident`, by the ids before `end`, unless a later pass refutes it."""
        before = None if incident.is_reported else incident.spell.before
        start = (self._drives.day_of(before) if before else incident.found) or date.min
        answers = [
            entry.day
            for entry in self._answers
            if entry.found == incident.since or start <= (_parse_since(entry.found) or date.max) < end
        ]
        last_faulty = self._sort_days[incident.spell.seen[-1][0][0]] if incident.spell.seen else date.min
        return answers[-1] if answers and answers[-1] and answers[-1] >= last_faulty else None
