"""The defects of a month, as they were at its end, each with its history."""

from datetime import date

from wayside.contract.records import DefectEvent, DefectRecord
from wayside.inventory.agency.descriptions import format_item_name
from wayside.inventory.agency.indicators import is_overdue, section_of
from wayside.inventory.calendars import list_stopped_days
from wayside.inventory.contract import Contract
from wayside.inventory.defects import TO_DO, Defect
from wayside.inventory.drives import Run


def list_defect_records(contract: Contract, first_day: date, last_day: date) -> list[DefectRecord]:
    """Return each defect that was open or verified on any day from `first_day` to `last_day`, by its due date."""
    view = contract.create_view(last_day)
    records = [
        _build_record(view, defect, defect.found, first_day, last_day)
        for defect in view.defects
        if defect.found and defect.until and max(defect.until, defect.verified or date.min) >= first_day
    ]
    return sorted(records, key=lambda record: record.due or date.max)


def _build_record(contract: Contract, defect: Defect, found: date, first_day: date, last_day: date) -> DefectRecord:
    period, holding = contract.get_period(last_day), contract.get_holding(defect, last_day)
    asset, listed = holding.asset, holding.row or holding.asset
    is_counted = bool(holding.row or not period.ledger.reconciliation.rows)
    ended = None if defect.state in TO_DO else defect.until
    mended = ended if ended in (defect.done, defect.verified) else None
    return DefectRecord(
        defect_id=defect.defect_id,
        asset_id=asset.asset_id or None,
        register_id=defect.origin.asset.register_id,
        fault=str(defect.fault),
        title=format_item_name(asset, contract.get_description(holding)),
        section=section_of(holding, period.sections).name,
        type=str(listed.type or listed.kind or ""),
        road=asset.road,
        chainage_m=asset.chainage_m,
        side=asset.side,
        lat=asset.lat,
        lon=asset.lon,
        found=found,
        ordered=defect.ordered,
        due=defect.due,
        done=defect.done,
        verified=defect.verified,
        reopened=defect.reopened,
        mended=mended,
        retired=None if mended else ended,
        stopped_days=sum(found < day <= (ended or last_day) for day in list_stopped_days(defect.stops)),
        days_late=defect.days_late or 0,
        is_counted=is_counted,
        is_overdue=is_counted and is_overdue(defect, first_day, last_day),
        source=str(defect.source),
        verified_by=defect.verified_by and str(defect.verified_by),
        remark=defect.remark,
        events=_list_events(contract, defect, None if mended else ended),
    )


def _list_events(contract: Contract, defect: Defect, retired: date | None) -> list[DefectEvent]:
    def describe_pass(run: Run, state: str) -> tuple[date | None, str]:
        drive = contract.survey.drives.by_id[run[0]]
        verb = "Set by a person to" if run in defect.holding.person_runs else "Seen"
        return drive.day, f"{verb} {state}, in the drive {drive.name}"

    spell = defect.spell
    events = [
        *([describe_pass(spell.before, "in place")] if spell.before else []),
        *(describe_pass(run, fault) for run, fault in spell.seen),
        *(
            (each.day, f"Reported {each.fault}{f' by {each.reporter}' if each.reporter else ''}")
            for each in defect.reports
        ),
        *((each.day, f"Clock stopped up to {each.last_day or each.day}: {each.remark}") for each in defect.stops),
        (defect.ordered, "Repair ordered"),
        (defect.reopened, "Reopened: the fault showed after a reported repair"),
        (defect.done, "Repair done, by the crew's report"),
        *([describe_pass(spell.after, "in place")] if spell.after else []),
        (None if spell.after else defect.verified, "In place, by a person's statement"),
        (retired, "Asset retired"),
    ]
    return sorted((DefectEvent(day, text) for day, text in events if day), key=lambda event: event.day)
