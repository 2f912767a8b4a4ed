"""Fourteen months of a contract, each closed and compared with figures that are computed here from the truth."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

import pytest
import time_machine
from packages import unpack_package
from samples import NOON, read_table
from scripted_surveys import apply_correction, select_columns
from staged_contracts import POSTS, SECTIONS, write_register, write_route_and_sections

import wayside
from wayside import Settings
from wayside.core.tables import write_csv
from wayside.inventory.corrections import Action

ONE_DAY = timedelta(1)
FIRST_DAYS = [date(2025 + index // 12, index % 12 + 1, 1) for index in range(4, 19)]
MONTHS = [(first_day, next_day - ONE_DAY) for first_day, next_day in pairwise(FIRST_DAYS)]
WEEKS = [NOON.date() + timedelta(weeks=week) for week in range(58)]
DRIVE_DAYS = [day for day in WEEKS[::3] if (day.year, day.month) != (2025, 8)]
OLD_IDS, NEW_IDS = ("H-1", "H-2", "H-3"), ("K-12", "K-11", "K-10", "K-9")
NEW_REGISTER_DAY, NEW_TERMS_DAY, OLD_DAYS_ALLOWED, NEW_DAYS_ALLOWED = date(2026, 1, 1), date(2026, 3, 1), 10, 4
STOP = date(2025, 12, 5), date(2025, 12, 19)
COUNTS = ("required", "in_place", "not_seen", "defects_overdue")


class Loss(NamedTuple):
    post_index: int
    first_day: date
    repair_day: date
    has_crew_report: bool = True
    report_day: date | None = None  # By the police.
    correction_day: date | None = None  # When a person finds that the camera was wrong.


LOSSES = [
    Loss(0, date(2025, 5, 20), date(2025, 6, 11)),
    Loss(2, date(2025, 7, 10), date(2025, 8, 20)),  # No drive verifies it before September.
    Loss(1, date(2025, 9, 29), date(2025, 9, 30), has_crew_report=False, correction_day=date(2025, 12, 3)),
    Loss(0, date(2025, 10, 22), date(2025, 10, 27), report_day=date(2025, 10, 23)),  # No drive sees it.
    Loss(2, date(2025, 11, 25), date(2026, 1, 6)),  # Across the stop and the new register.
    Loss(1, date(2026, 2, 15), date(2026, 3, 12), has_crew_report=False),  # Across the new terms.
    Loss(3, date(2026, 4, 1), date(2026, 4, 20), report_day=date(2026, 4, 2)),
    Loss(0, date(2026, 5, 10), date(2026, 8, 1)),
]


class ExpectedDefect(NamedTuple):
    post_index: int
    found: date
    due: date
    mended: date | None
    verified: date | None


def list_days(first_day, last_day):
    return [first_day + timedelta(offset) for offset in range((last_day - first_day).days + 1)]


def list_clock_days(after, last_day):
    return [day for day in list_days(after + ONE_DAY, last_day) if not STOP[0] <= day <= STOP[1]]


def get_register_ids(day):
    return NEW_IDS if day >= NEW_REGISTER_DAY else OLD_IDS


def get_defect_id(post_index, found):
    return f"{get_register_ids(found)[post_index]}/{found}"


def get_found_day(loss):
    return loss.report_day or next(day for day in DRIVE_DAYS if day >= loss.first_day)


def list_expected_defects(today):
    """Return what can be known on `today`."""
    for loss in LOSSES:
        found = get_found_day(loss)
        if found < today <= (loss.correction_day or date.max):
            days_allowed = NEW_DAYS_ALLOWED if found >= NEW_TERMS_DAY else OLD_DAYS_ALLOWED
            due = list_clock_days(found, found + timedelta(60))[days_allowed - 1]
            verified = next((day for day in DRIVE_DAYS if loss.repair_day < day < today), None)
            done = loss.repair_day if loss.has_crew_report and loss.repair_day < today else None
            yield ExpectedDefect(loss.post_index, found, due, done or verified, verified)


def compute_expected_month(first_day, last_day, today):
    """Return the counts by section and name, and each listed defect's due date, repair date and days late by its id."""
    counts, rows = Counter(), {}
    is_driven = any(first_day <= day <= last_day for day in DRIVE_DAYS)
    for index in range(len(get_register_ids(last_day))):
        state = "in_place" if is_driven else "not_seen"
        for defect in list_expected_defects(today):
            if defect.post_index != index or defect.found > last_day:
                continue
            mended = defect.mended if defect.mended and defect.mended <= last_day else None
            is_verified_now = bool(defect.verified and first_day <= defect.verified <= last_day)
            if not (mended and defect.verified):
                state = "faulty"
            elif defect.verified > last_day:
                state = "in_place"
            late_days = list_clock_days(defect.due, mended or last_day)
            if not mended or mended >= first_day or is_verified_now:
                rows[get_defect_id(index, defect.found)] = defect.due, mended, len(late_days)
            counts[SECTIONS[index], "defects_overdue"] += any(day >= first_day for day in late_days)
        counts[SECTIONS[index], "required"] += 1
        counts[SECTIONS[index], state] += 1
    return {(section, name): counts[section, name] for section in SECTIONS for name in COUNTS}, rows


def list_expected_adjustments(month_index):
    """Return what has changed in the earlier months since the previous month was closed."""
    for first_day, last_day in MONTHS[:month_index]:
        (old_counts, old_rows), (new_counts, new_rows) = (
            compute_expected_month(first_day, last_day, today) for today in FIRST_DAYS[month_index : month_index + 2]
        )
        changes = [
            (name, section, old_counts[section, name], new_counts[section, name]) for section, name in old_counts
        ]
        for name in old_rows | new_rows:
            changes.append(
                ("days_late", name, *(rows[name][2] if name in rows else "" for rows in (old_rows, new_rows)))
            )
        yield from ((f"{first_day:%Y-%m}", *map(str, change)) for change in changes if change[2] != change[3])


def play_day(day, survey, video):
    directory, register_ids = survey.parent, get_register_ids(day)
    if day == NEW_REGISTER_DAY:
        write_csv(id_map := directory / "ids.csv", ("old_id", "new_id"), zip(OLD_IDS, NEW_IDS, strict=False))
        register = write_register(directory / "2026.csv", NEW_IDS)
        wayside.audit([], survey, settings=Settings(register=register, id_map=id_map, valid_from=day))
    if day == NEW_TERMS_DAY:
        settings = Settings(days_allowed=f"missing={NEW_DAYS_ALLOWED}", target_percent=95, valid_from=day)
        wayside.audit([], survey, settings=settings)
    if day == STOP[1]:
        wayside.stop_clock(survey, *STOP, "Snow")
    if day in DRIVE_DAYS:
        wayside.audit([video], survey)
    for loss in LOSSES:
        if day == loss.report_day:
            wayside.report_fault(survey, register_ids[loss.post_index], "missing", day, reporter="Police")
        if day == loss.repair_day and loss.has_crew_report:
            row = get_defect_id(loss.post_index, get_found_day(loss)), "yes", day
            write_csv(crew_list := directory / "crew.csv", ("defect_id", "done", "date"), [row])
            wayside.record_done(survey, crew_list)
        if day == loss.correction_day:
            drive = f"day{WEEKS.index(get_found_day(loss))}"
            apply_correction(survey, f"A{loss.post_index + 1:05}", Action.VERDICT, "present", drive)


def list_standing_posts(day):
    missing = {loss.post_index for loss in LOSSES if loss.first_day <= day < loss.repair_day}
    return [each for index, each in enumerate(POSTS) if index not in missing]


def read_counts(rows):
    return {(row["section"], name): int(row[name]) for row in rows for name in COUNTS}


@pytest.mark.slow
def test_fourteen_closed_months_equal_the_truth_and_stay_as_they_were(staged_drives, tmp_path):
    scenes = (list_standing_posts(day) if day in DRIVE_DAYS else POSTS for day in WEEKS)
    videos, survey = dict(zip(WEEKS, staged_drives(*scenes), strict=True)), tmp_path / "survey"
    settings = Settings(
        **write_route_and_sections(tmp_path),
        register=write_register(tmp_path / "2025.csv", OLD_IDS),
        days_allowed=f"missing={OLD_DAYS_ALLOWED}",
        contractor="Vías & Co",
        contract="C-2025/7",
        target_percent=90,
    )
    with time_machine.travel(NOON):
        wayside.audit([videos[DRIVE_DAYS[0]]], survey, settings=settings)
    expected_counts, adjusted_months = {}, set()
    for index, (first_day, last_day) in enumerate(MONTHS):
        for day in list_days(max(first_day, DRIVE_DAYS[0] + ONE_DAY), last_day):
            with time_machine.travel(datetime.combine(day, time(18))):
                play_day(day, survey, videos.get(day))
        month, today = f"{first_day:%Y-%m}", last_day + ONE_DAY
        with time_machine.travel(datetime.combine(today, time(12))):
            wayside.close(survey, month, tmp_path / f"{month}.zip")
        package = unpack_package(tmp_path / f"{month}.zip", tmp_path / month)

        expected_counts[month], expected_rows = compute_expected_month(first_day, last_day, today)
        assert read_counts(read_table(package / "indicators.csv")) == expected_counts[month], month
        assert sorted(
            select_columns(read_table(package / "defects.csv"), "defect_id", "due", "mended", "days_late")
        ) == [
            (name, str(due), str(mended or ""), str(days_late))
            for name, (due, mended, days_late) in sorted(expected_rows.items())
        ], month
        report, target = (package / "report.html").read_text(encoding="utf-8"), 95 if today > NEW_TERMS_DAY else 90
        overdue_count = sum(expected_counts[month][section, "defects_overdue"] for section in set(SECTIONS))
        phrases = (
            "Vías &amp; Co",
            "C-2025/7",
            f"{target}% in place",
            f"overdue in the month: {overdue_count}<",
            str(today),
        )
        assert [phrase for phrase in phrases if phrase not in report] == [], month
        adjustments = [
            (row["month"], row["figure"], row["defect_id"] or row["section"], row["before"], row["after"])
            for row in read_table(package / "adjustments.csv")
        ]
        assert sorted(adjustments) == sorted(list_expected_adjustments(index)), month
        adjusted_months |= {(row[0], month) for row in adjustments}

    assert adjusted_months >= {("2025-08", "2025-09"), ("2025-09", "2025-12")}
    indicators = wayside.open(survey).indicators
    for month, expected in expected_counts.items():
        assert read_counts(row for row in indicators if row["month"] == month) == expected, month
        with time_machine.travel(date(2027, 7, 1)):
            assert wayside.close(survey, month, again := tmp_path / "again.zip", overwrite=True).was_closed
        assert again.read_bytes() == (tmp_path / f"{month}.zip").read_bytes()
