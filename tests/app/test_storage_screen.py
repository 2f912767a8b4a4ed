"""Checking, backing up and removing a drive in the browser."""

from browsing import click, shows
from playwright.sync_api import expect
from staging import post

import wayside


def test_a_survey_is_checked_and_backed_up_and_a_removal_is_previewed(page, staged_drives, tmp_path, serve):
    wayside.audit(staged_drives([post(4, 35), post(4, 50)], [post(4, 50)]), survey := tmp_path / "survey")
    (survey / "assets.csv").write_text("saved in Excel")
    (backup_directory := tmp_path / "backups").mkdir()
    address = serve(survey)
    page.goto(address)
    click(page, "Drives", "link")
    click(page, "Check the survey")
    shows(page, "The survey is sound.")
    click(page, "Back up…")
    page.get_by_label("Path").fill(str(backup_directory))
    page.keyboard.press("Enter")
    shows(page, "The backup is")
    click(page, "Remove day0")
    expect(page.locator("dialog")).to_contain_text("Assets that leave: 1 (A00001).")
    assert len(wayside.open(survey).drives) == 2
    click(page, "Remove it")
    shows(page, "day0 is removed, and 1 asset with it.")
    expect(page.locator(".banner")).to_contain_text(next(survey.glob("edited/assets-*.csv")).name)
    assert len(list(backup_directory.glob("survey-*.zip"))) == 1
