"""Types, signs' names, and plates that share a pole."""

from dataclasses import replace

import pytest
from samples import read_table
from staging import Thing, findings, post, staged, staged_road

import wayside
from wayside import AssetType, Kind, Status
from wayside.app.state import ReviewState
from wayside.change.evidence import Sighted
from wayside.change.identity import name_of, replacements, type_of
from wayside.change.thresholds import THRESHOLDS
from wayside.core.labels import Label
from wayside.inventory.corrections import Action
from wayside.inventory.opening import open_survey

YIELD, STOP = "regulatory--yield", "regulatory--stop"
POLE = Thing(Label.POLE, 4, 40, 0, 3.9, 0.1)
PLATES = [Thing(Label.SIGN, 4, 39.9, low, low + 0.6, 0.7) for low in (3.4, 2.7, 2)]


@pytest.mark.parametrize(
    ("kind", "height_m", "carries", "looks", "expected"),
    [
        ("post", 1, False, [{"delineator": 0.9, "bollard": 0.1}], "delineator"),
        ("post", 1, False, [{"delineator": 0.6, "bollard": 0.4}, {"bollard": 0.9}], "bollard"),
        ("post", 1, False, [{"lamp": 0.8, "delineator": 0.2}], "delineator"),
        ("post", 1, False, [{}], None),
        ("pole", 9, False, [{"lamp": 0.3, "mast": 0.7}], "mast"),
        ("pole", 9, True, [{"lamp": 0.6, "sign_post": 0.4}], "lamp"),
        ("pole", 3, True, [{"lamp": 0.6, "sign_post": 0.4}], "sign_post"),
        ("pole", 3, True, [{}], "sign_post"),
        ("pole", None, False, [{"lamp": 0.35, "mast": 0.35, "sign_post": 0.3}], None),
        ("pole", 4, True, [{"signal": 1}], "signal"),
        ("sign", 3, False, [{"signal": 0.9}, {}], "sign"),
    ],
)
def test_a_type_goes_by_looks_size_and_load(kind, height_m, carries, looks, expected):
    sightings = [Sighted(0, kind, 1, carries_a_sign=carries, looks=each) for each in looks]
    assert type_of(sightings, Kind(kind), height_m, THRESHOLDS) == expected


@pytest.mark.parametrize(
    ("readings", "name", "replaced"),
    [
        ([{YIELD: 0.95}, {}, {}], YIELD, []),
        ([{YIELD: 0.4}, {YIELD: 0.5}], None, []),
        ([{YIELD: 0.7}, {STOP: 0.7}], None, []),
        ([{YIELD: 0.95}, {STOP: 0.92, YIELD: 0.05}], None, []),
        ([{YIELD: 0.95}, {YIELD: 0.95}, {}, {STOP: 0.95}, {STOP: 0.95}], STOP, [3]),
    ],
    ids=["seen from behind too", "unsure", "two guesses", "not ruled out", "replaced"],
)
def test_a_name_is_given_only_where_the_passes_are_sure(readings, name, replaced):
    sightings = [Sighted(0, Kind.SIGN, 1, names=each) for each in readings]
    assert (name_of(sightings, THRESHOLDS), list(replacements(sightings, THRESHOLDS))) == (name, replaced)


@pytest.mark.parametrize("gone", range(3))
def test_one_plate_gone_of_three_is_found(gone):
    found = findings(staged([POLE, *PLATES]), staged([POLE, *(each for each in PLATES if each is not PLATES[gone])]))
    signs = sorted((asset for asset in found.assets if asset.kind == "sign"), key=lambda asset: -asset.height_m)
    assert [asset.status for asset in signs] == [Status.MISSING if at == gone else Status.OK for at in range(3)]
    assert [asset.height_m for asset in signs] == pytest.approx([each.high for each in PLATES], abs=0.15)
    assert len({asset.support_id for asset in signs}) == 1


def road_with(name):
    digest = staged_road(POLE, PLATES[0], post(4, 30))
    said = {"sign": {"names": {name: 0.97}}, "post": {"looks": {"delineator": 0.9}}, "pole": {}}
    return replace(digest, sightings=tuple(replace(each, **said[each.kind]) for each in digest.sightings))


def test_a_replaced_sign_is_news_for_a_month(staged_drives, tmp_path):
    yields, stops, weeks = road_with(YIELD), road_with(STOP), []
    for digest in [yields, *[stops] * 6]:
        (sign,) = (each for each in wayside.audit(staged_drives(digest), tmp_path / "s").assets if each.kind == "sign")
        weeks.append((sign.sign, sign.status))
    assert weeks == [(YIELD, "new"), *[(STOP, "replaced")] * 5, (STOP, "ok")]
    assert [row["drive"] for row in read_table(tmp_path / "s/observations.csv") if row["condition"]] == ["day1"]


def test_types_and_names_are_shown_selected_and_corrected(staged_drives, tmp_path, run):
    survey = tmp_path / "s"
    ids = {each.type: each.asset_id for each in wayside.audit(staged_drives(road_with(YIELD)), survey).assets}
    assert list(read_table(survey / "assets.csv")[0])[-2:] == ["type", "sign"]
    assert "yield sign on the right" in run("explain", survey, ids["sign"], out=True)[1]

    def after(*corrections, only):
        with open_survey(survey) as store:
            for name, action, value in corrections:
                ReviewState(store).correct(ids[name], Action(action), value, None)
        assert run("export", survey, "-o", "some.csv", "--type", only, "--overwrite")[0] == 0
        return [(row["kind"], row["type"], row["sign"], row["review"]) for row in read_table(tmp_path / "some.csv")]

    assert after(only="sign") == [("sign", "sign", YIELD, "")]
    assert after(("sign", "sign", STOP), only="sign") == [("sign", "sign", STOP, "corrected")]
    assert after(("delineator", "type", "lamp"), only="lamp") == [("pole", "lamp", "", "corrected")]
    assert after(("delineator", "kind", "post"), only="lamp") == []
    for correction in (("sign", "sign", "=1+1"), ("sign_post", "sign", STOP), ("sign", "type", "tree")):
        with pytest.raises(wayside.InputError):
            after(correction, only=AssetType.SIGN)


def test_a_doubtful_thing_seen_once_is_not_missed():
    """Such as a bin that was put out for a day."""
    digest = staged([post(4, 30), post(4, 45)])
    bin_ = replace(digest.sightings[0], strength=0.78, looks={"bollard": 0.5, "delineator": 0.3, "none": 0.2})
    found = findings(replace(digest, sightings=(bin_, digest.sightings[1])), staged([post(4, 45)]))
    assert [asset.status for asset in found.assets] == [Status.UNCONFIRMED, Status.OK]


def test_what_looks_like_a_trunk_is_not_listed():
    digest = staged([post(4, 30), post(4, 45)])
    looks = {"none": 0.9, "delineator": 0.1}, {"none": 0.4, "delineator": 0.6}
    sightings = tuple(replace(each, looks=own) for each, own in zip(digest.sightings, looks, strict=True))
    assert [round(asset.chainage_m) for asset in findings(replace(digest, sightings=sightings)).assets] == [45]
