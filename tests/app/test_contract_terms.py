"""The app's forms for the contract's details and for a dated, renumbered register."""

from datetime import date

from browsing import click, require_usable, shows
from playwright.sync_api import expect
from scripted_surveys import create_survey, get_post_position

import wayside
from wayside import Settings
from wayside.core.tables import write_csv
from wayside.inventory.opening import read_survey


def test_details_and_a_dated_register_with_an_id_map_are_saved(page, tmp_path, serve):
    survey = create_survey(tmp_path / "survey", "pmmm", "pppp")
    for name, register_id, index in (("old.csv", "H0", 0), ("new.csv", "N0", 3)):
        write_csv(tmp_path / name, ("id", "lat", "lon"), [(register_id, *get_post_position(index))])
    (tmp_path / "map.csv").write_text("old_id,new_id\nH0,N0\n")
    wayside.audit([], survey, settings=Settings(register=tmp_path / "old.csv"))
    address = serve(survey)
    page.goto(address)
    click(page, "Paperwork", "link")
    form = page.get_by_role("form", name="The contract's details")
    form.get_by_label("Contractor").fill("<b>Vías</b>")
    form.get_by_label("Target share").fill("97.5")
    form.get_by_label("delineator").check()
    click(page, "Save the details")
    shows(page, "The details are saved.")
    section = page.get_by_role("region", name="Register")
    for button, name in (("Choose the register…", "new.csv"), ("Choose an id map…", "map.csv")):
        click(page, button)
        page.get_by_label("Path").fill(str(tmp_path / name))
        page.keyboard.press("Enter")
    expect(section.locator(".failed")).to_contain_text("m apart")
    section.get_by_label("Applies from").fill("2025-06-01")
    page.keyboard.press("Tab")
    require_usable(page)
    click(page, "It is right")
    click(page, "Use this register")
    shows(page, "The survey has the register.")
    with read_survey(survey) as store:
        terms, may_register = store.agency.get_terms(), store.agency.register_history.read_version(date(2025, 5, 31))
    assert (terms.contractor, terms.target_percent, terms.types) == ("<b>Vías</b>", 97.5, {"delineator"})
    assert {key: row.name for key, row in may_register.items()} == {"N0": "H0"}
