"""The report in a real browser. The app has the same screens."""

import base64
import json
import re
from dataclasses import replace
from datetime import date
from itertools import groupby

import cv2
import made_up
import numpy as np
import pytest
from browsing import PHONE, click, list_queue, require_usable, shows
from playwright.sync_api import expect
from staging import post

import wayside

ODD_NAME = "</script><img src=x onerror=alert(1)> & ñ"
A4_WIDTH_PX = 703  # Within the margins.
SCREENS = ("Overview", "Assets", "Map", "Diagram", "Drives")


def test_problems_come_first_with_a_picture_from_before_and_after(page, staged_drives, tmp_path):
    days = [post(4, 30), post(4, 45)], [replace(post(4, 45), lean=0.4)]
    wayside.audit(staged_drives(*days), folder := tmp_path / "survey")
    wayside.change_drives(folder, rename={"day0": ODD_NAME})
    page.goto((folder / "report.html").as_uri())
    expect(page.get_by_label("Roads")).to_contain_text(ODD_NAME)
    page.locator(".card", has_text="not yet ordered").click()
    expect(page.locator("#title .badge")).to_have_text("missing")
    expect(page.locator(".compare figcaption b")).to_have_text(["present", "missing"])
    for picture in page.locator(".compare img").all():
        expect(picture).to_have_js_property("naturalWidth", 560)
    expect(page.locator("#why")).to_contain_text("staged.mp4, frame")
    expect(page.locator("#facts")).to_contain_text(ODD_NAME)
    for name in ("A00001", "A00002"):
        expect(page.locator("#summary")).to_have_text(wayside.explain(folder, name).summary)
        page.keyboard.press("ArrowDown")


def test_the_overview_agrees_with_the_tables(page, network):
    survey = wayside.open(network.report.parent, as_of=date(2025, 3, 3))  # The date of the fixture's last drive.
    page.clock.set_fixed_time("2025-03-03T12:00:00")
    unmended = [row for row in survey.defects if row["state"] == "open"]
    late = sum(row["days_late"] > 0 for row in unmended)
    new = sum(row["after"] == "missing" for row in survey.changes())
    undriven_km = sum(row["length_m"] for row in survey.coverage if row["cover"] == "not_driven") / 1000
    page.goto(network.report.as_uri())
    assert len(unmended) > late > 0 and new and undriven_km > 7
    expect(page.locator(".card b")).to_have_text([str(len(unmended)), str(late), str(new), f"{undriven_km:.1f} km"])
    expect(page.get_by_label("Open defects").locator("tbody tr").first).to_contain_text(
        str(min(row["due"] for row in unmended))
    )
    expect(page.get_by_label("Stretches not driven")).to_contain_text(re.compile(r"N-10\+000.*never"))


def test_filters_and_searches_are_in_the_address(tab, network):
    def names(holds):
        return {each.name for each in network.assets if holds(each)}

    (page := tab()).goto(f"{network.report.as_uri()}#/assets")
    page.get_by_label("Show").select_option("missing")
    page.get_by_role("combobox", name="Road").select_option("N-0")
    page.get_by_label("From km").fill("1+500")
    page.get_by_label("To km").fill("6,9")
    page.get_by_label("Changed from").fill("2025-02-20")
    (other := tab()).goto(page.url)
    wanted = names(
        lambda a: a.status == "missing" and 1500 <= a.chainage_m <= 6900 and str(a.missing_since) >= "2025-02-20"
    )
    assert wanted and set(list_queue(other)) == set(list_queue(page)) == wanted
    click(page, "Clear")
    nearest = min(network.assets, key=lambda each: abs(each.chainage_m - 2350)).name
    searches = dict.fromkeys(("N-0 2+350", "n0 km 2.35", "2+350"), nearest) | {"a00013": "R0-12", "r0-12": "R0-12"}
    for text, first in searches.items():
        page.get_by_label("Find").fill(text)
        expect(page.locator("#title")).to_contain_text(f"{first} ")
        assert list_queue(page)[0] == first
    page.get_by_label("Find").fill("N-1 2+350")
    expect(page.locator("#title")).to_contain_text("R1-")  # A register row of the road that was never driven.
    page.get_by_label("Find").fill("N-1 92+350")
    shows(page, "No asset fits these filters.")
    for typed, title in (("q=N-0 2+350", nearest), ("asset=R0-12", "R0-12 "), ("asset=A09999", "has no A09999")):
        page.goto(f"{network.report.as_uri()}#/assets?{typed}")
        expect(page.locator("#title")).to_contain_text(title)


def test_the_diagram_has_each_weeks_verdicts_and_it_and_the_map_work_by_keys(page, network):
    lost = next(each for each in network.assets[5:] if each.status == "missing")
    letters = [each.verdict[0] for each in network.observations if each.asset_id == lost.asset_id]
    page.goto(f"{network.report.as_uri()}#/diagram?show=missing&q={lost.asset_id}")
    assert page.evaluate(f"board.byKey.get('{lost.asset_id}').weeks") == "".join(
        f"{k}{len([*g])}" for k, g in groupby(letters)
    )
    # Down the middle of the diagram, where the asset stands, from the latest week back.
    colours = page.locator("#diagram canvas").last.evaluate(
        """(canvas, side) => [...Array(9).keys()].map(row => [...canvas.getContext('2d').getImageData(
            (canvas.width + 76) / 2, (row + 0.5) * canvas.height / 9 + 4 * side, 1, 1).data].slice(0, 3))""",
        -1 if lost.side == "left" else 1,
    )
    assert [colour == [0xC3, 0x22, 0x2D] for colour in colours] == [each == "m" for each in reversed(letters)]
    page.locator("#diagram").press("ArrowRight")
    expect(page.locator("#picked")).to_contain_text(f"{lost.name} delineator missing")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text(lost.name)

    page.goto(f"{network.report.as_uri()}#/map?at={lost.lat},{lost.lon},19")
    expect(page.get_by_label("Legend")).to_contain_text(re.compile("missing.*Surveyed.*Never driven"))
    expect(page.locator(".leaflet-control-scale")).to_contain_text(" m")
    page.locator("#map").press("Enter")
    expect(page.locator("#picked")).to_contain_text(f"{lost.name} delineator missing")
    page.keyboard.press("-")
    expect(page).to_have_url(re.compile(",18&"))


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_every_screen_is_usable(tab, network, device):
    (page := tab(**device)).goto(network.report.as_uri())
    for screen in SCREENS:
        page.locator("nav a", has_text=screen).click()
        expect(page).to_have_title(re.compile(screen))
        require_usable(page)


def test_all_of_it_prints(page, network):
    page.goto(f"{network.report.as_uri()}#/assets")
    page.evaluate(
        "addEventListener('beforeprint', () => { window.printed = document.getElementById('printout').textContent; })"
    )
    pages = len(re.findall(rb"/Type /Page\b", page.pdf()))
    assert pages > 5 and set(re.findall(r"R0-\d+|A\d{5}", page.evaluate("printed"))) == {
        each.name for each in network.assets
    }


def test_zooming_the_diagram_filters_nothing_and_an_exact_search_passes_every_filter(page, network):
    asset = next(each for each in network.assets[200:] if each.status == "ok")
    page.goto(f"{network.report.as_uri()}#/diagram")
    for _ in range(3):
        click(page, "Zoom in")
    expect(page.locator("#picked")).to_contain_text(re.compile(r"^\d\d assets"))
    click(page, "Assets", "link")
    assert page.url.endswith("#/assets?show=all") and len(list_queue(page)) == len(network.assets)

    page.goto(f"{network.report.as_uri()}#/assets?show=all&asset={asset.asset_id}")
    facts = page.locator("#facts").inner_text()
    coordinates = page.locator("#facts a").first.inner_text()
    work_list_position = f"km {asset.chainage_m / 1000:.3f}, {asset.offset_m} m {asset.side}"
    page.goto(f"{network.report.as_uri()}#/assets?show=missing&road=N-1&from=0&to=1")
    for text in (asset.asset_id, asset.register_id, facts.partition(" · ")[0], facts, coordinates, work_list_position):
        page.get_by_label("Find").fill(text)
        assert list_queue(page)[:1] == [asset.name], text


def test_the_diagram_names_its_road_and_draws_the_driven_weeks_of_register_rows(page, tmp_path):
    made_up.make_survey(survey := tmp_path / "survey", 12)
    made_up.write_paperwork(tmp_path, 12, roads=2)
    (register := tmp_path / "rows.csv").write_text("id,type,road,km\nH0,sign,N-0,0.06\nH1,sign,N-1,0.06\n")
    report = wayside.audit([], survey, settings=wayside.Settings(route=tmp_path / "route.geojson", register=register))
    page.goto(f"{report.report.as_uri()}#/diagram?show=rows")
    roads = page.get_by_role("combobox", name="Road")
    expect(roads.locator("option")).to_contain_text(["N-0", "N-1"])
    expect(roads).not_to_contain_text("All")
    count_unseen_weeks = """canvas => {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height), weeks = new Set();
        for (let index = 0; index < data.length; index += 4) {
            const isUnseen = data.slice(index, index + 4).join() === '92,102,112,255', pixel = index / 4;
            if (isUnseen && pixel % canvas.width > 90) weeks.add(Math.floor(6 * pixel / canvas.width / canvas.height));
        }
        return weeks.size;
    }"""
    for road, week_count in (("N-0", made_up.WEEKS), ("N-1", 0)):
        roads.select_option(road)
        expect(page.locator(".strip h2")).to_contain_text(road)
        expect(page.locator("#picked")).to_contain_text("1 asset")
        assert page.locator("#diagram canvas").last.evaluate(count_unseen_weeks) == week_count


def test_the_map_prints_from_a_wide_window_and_its_labels_leave_the_road_free(tab, tmp_path):
    road = {"type": "LineString", "coordinates": [(8 + index / 100, 50) for index in range(15)]}
    feature = {"type": "Feature", "geometry": road, "properties": {"road": "B-27", "from_km": 0}}
    (route := tmp_path / "route.geojson").write_text(json.dumps(feature))
    report = wayside.audit([], tmp_path / "survey", settings=wayside.Settings(route=route)).report
    page = tab(width=2400, height=900)
    page.add_init_script(
        """window.labelOffsets = [];
        const { fillText } = CanvasRenderingContext2D.prototype;
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
            labelOffsets.push(Math.abs(y - this.canvas.height / 2));
            fillText.call(this, text, x, y);
        };"""
    )
    page.goto(f"{report.as_uri()}#/map")
    page.wait_for_function("() => labelOffsets.length")
    assert min(page.evaluate("labelOffsets.slice(-5)")) > 12
    page.evaluate(
        "addEventListener('beforeprint', () => { printed = document.querySelector('#map canvas').toDataURL() })"
    )
    page.pdf()
    data = base64.b64decode(page.evaluate("printed").partition(",")[2])
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    columns = np.flatnonzero((np.abs(pixels.astype(int) - (0x2D, 0x22, 0xC3)).max(2) < 30).any(0))
    assert pixels.shape[1] <= A4_WIDTH_PX and 0 < columns[0] < 100 and pixels.shape[1] - 100 < columns[-1]
    assert page.locator("#map").bounding_box()["width"] == 2400
