"""Recording and withdrawing events in the app."""

from datetime import date

from browsing import click, require_usable, shows
from playwright.sync_api import expect
from scripted_surveys import create_survey, select_columns

import wayside


def submit_form(page, title, values):
    page.get_by_text(title, exact=True).click()
    form = page.get_by_role("form", name=title)
    for label, value in values.items():
        form.get_by_label(label, exact=True).fill(value)
    form.get_by_role("button").click()


def test_a_queried_fault_and_a_stop_are_recorded_and_withdrawn(page, tmp_path, serve):
    survey = create_survey(tmp_path / "survey", "pp", "pm")
    address = serve(survey)
    page.goto(address)
    click(page, "Paperwork", "link")
    fault = {"Asset or register id": "A00001", "Found": "2024-05-14", "Reported by": "<b>Police"}
    submit_form(page, "A reported fault", fault)
    shows(page, "2024-05-14 is 363 days from the latest drive")
    click(page, "It is right")
    shows(page, "It is defect A00001/2024-05-14.")
    expect(page.get_by_label("Recorded events")).to_contain_text("missing, <b>Police")
    submit_form(page, "A stopped clock", {"First day": "2025-06-01", "Last day": "2025-06-10", "Reason": "Snow"})
    shows(page, "The clock is stopped.")
    require_usable(page)
    click(page, "Withdraw event 1")
    click(page, "Withdraw")
    shows(page, "Event 1 is withdrawn.")
    rows = wayside.open(survey, as_of=date(2025, 6, 30)).defects
    assert select_columns(rows, "defect_id", "days_late") == [("A00002/2025-05-12", 25)]
    page.clock.set_fixed_time("2025-06-30T12:00:00")
    page.goto((survey / "report.html").as_uri())
    expect(page.get_by_label("Open defects")).to_contain_text("25 days late")
