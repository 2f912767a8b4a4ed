"""What a crew's list changes in the record, and where it contradicts the record."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from wayside.inventory.agency.telling import join_limited
from wayside.inventory.contract import Contract
from wayside.inventory.crew import ANSWERS, Entry, Event
from wayside.inventory.defects import Defect


@dataclass
class CrewUpdate:
    entries: list[Entry] = field(default_factory=list)  # Those that are not in force yet.
    defect_ids: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_crew_update(reported: Iterable[tuple[Defect, Entry]], contract: Contract, path: Path) -> CrewUpdate:
    """Compare the entries of the list at `path` with the record. Its answers count whatever its age."""
    new_entries, updated_ids = list[Entry](), set[str]()
    outdated, replaced, refuted = list[str](), list[str](), list[str]()
    for defect, entry in reported:
        recorded = contract.book.get_entries(defect)
        if entry.event == Event.REMARK:
            if any(each.remark == entry.remark for each in recorded):
                continue
        else:
            refuted += filter(None, [_describe_later_pass(defect, entry, contract)])
            previous = next((each for each in reversed(recorded) if each.event in ANSWERS), None)
            if previous and (previous.event, previous.day) == (entry.event, entry.day):
                continue
            if previous:
                change = f"{defect.defect_id} from {_format_answer(previous)} to {_format_answer(entry)}"
                if previous.list_modified and entry.list_modified and entry.list_modified < previous.list_modified:
                    outdated.append(change)
                elif previous.event == Event.DONE and defect.done:
                    replaced.append(change)
        new_entries.append(entry)
        updated_ids.add(defect.defect_id)
    templates = {
        "{} is older than the record: it was saved before a list that has been read. It changes {}."
        " To undo that, give the newer list again.": outdated,
        "{} changes what was reported done: {}.": replaced,
        "{} is older than the record: {}.": refuted,
    }
    return CrewUpdate(
        new_entries,
        [each.defect_id for each in contract.defects if each.defect_id in updated_ids],
        [template.format(path.name, join_limited(items, "; ")) for template, items in templates.items() if items],
    )


def _format_answer(entry: Entry) -> str:
    return f"done on {entry.day}" if entry.event == Event.DONE else "not done"


def _describe_later_pass(defect: Defect, answer: Entry, contract: Contract) -> str | None:
    """Return how a pass overrides `answer`, if one does."""
    if not answer.day:
        return f"{defect.defect_id} was found sound on {defect.verified}" if defect.verified else None
    last_faulty = contract.survey.drives.day_of(defect.spell.seen[-1][0]) if defect.spell.seen else None
    if last_faulty and last_faulty > answer.day:
        return f"{defect.defect_id} is reported done on {answer.day}, but was still faulty on {last_faulty}"
    return None
