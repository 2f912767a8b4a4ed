"""A survey as a lasting record: week after week, in any order, and with drives and digests taken away."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from samples import NOON, tables
from staging import StagedPair, Thing, back, post, staged_road

import wayside
from wayside import Label
from wayside.app.state import ReviewState
from wayside.change import thresholds
from wayside.core.geodesy import to_lat_lon
from wayside.inventory.corrections import Action
from wayside.inventory.drives import Reading
from wayside.inventory.opening import open_survey
from wayside.inventory.retention import KEPT_DRIVES
from wayside.jobs import readings, workers
from wayside.jobs.audit import add_reading
from wayside.jobs.update import Tools
from wayside.registration import registrar
from wayside.registration.sequence import PlaceModel

FIRST, SECOND, LATE = post(4, 35), post(4, 50), post(-4, 42)
BOTH = [FIRST, SECOND]
LORRY = Thing(Label.VEHICLE, 2.2, 4, 0, 3.6, 3.6, pace=1)
SEEDS = [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 4))]
DAYS = [
    BOTH,
    [SECOND],
    [*BOTH, LATE],
    [replace(FIRST, high=0.55), SECOND],
    [replace(FIRST, lean=0.4), SECOND, LATE],
    [replace(FIRST, detected=False), SECOND],
    [*BOTH, LORRY],
]


def faint(things, strength=0.6):
    """Return a digest whose first sighting is weak, and may be no asset."""
    first, *rest = (digest := staged_road(*things)).sightings
    return replace(digest, sightings=(replace(first, strength=strength, looks={"none": 0.5}), *rest))


def random_days(seed, count):
    random = np.random.default_rng(seed)
    days = [DAYS[at] for at in random.integers(len(DAYS), size=count)]
    return random, [faint(things) if things != DAYS[-1] and random.random() < 0.3 else things for things in days]


def verdicts(result):
    """By place, since ids go by the order of arrival."""
    places = {asset.asset_id: (round(asset.chainage_m), asset.side, asset.status) for asset in result.assets}
    return sorted((*places[s.asset_id], s.drive, s.verdict, s.reason, s.condition or "") for s in result.observations)


def files(survey, folder):
    return sorted(path.relative_to(survey) for path in (survey / folder).rglob("*.*"))


@pytest.fixture
def survey(tmp_path):
    return tmp_path / "survey"


@pytest.mark.parametrize("seed", SEEDS)
def test_drives_give_the_same_verdicts_in_any_order_and_one_audit_at_a_time(staged_drives, tmp_path, seed):
    random, days = random_days(seed, 4)
    videos = staged_drives(*days)
    together = wayside.audit(videos, tmp_path / "together")
    wayside.audit(random.permutation(videos), tmp_path / "shuffled")
    assert tables(tmp_path / "shuffled") == tables(tmp_path / "together")
    for video in random.permutation(videos):
        singly = wayside.audit([video], tmp_path / "singly")
    assert verdicts(singly) == verdicts(together) and len(together.observations) >= 4


@pytest.mark.parametrize("seed", SEEDS)
def test_adding_a_drive_and_removing_it_gives_back_the_earlier_tables(staged_drives, survey, seed):
    """The longer surveys have freed digests by then."""
    random, days = random_days(100 + seed, 3 + seed)
    videos = staged_drives(*days)
    extra = videos.pop(random.integers(len(videos)))
    wayside.audit(videos, survey)
    before, pictures = tables(survey), files(survey, "evidence")
    wayside.audit([extra], survey)
    assert tables(survey) != before
    wayside.change_drives(survey, remove=[extra.stem])
    assert (tables(survey), files(survey, "evidence")) == (before, pictures)
    wayside.audit([], survey)
    assert tables(survey) == before


def test_a_removed_drive_takes_its_own_assets_along_and_that_is_recorded(staged_drives, survey):
    wayside.audit(staged_drives([*BOTH, LATE], BOTH), survey)
    assert wayside.change_drives(survey, remove=["day0"]) == ["A00002"]
    opened = wayside.open(survey)
    assert [(row["asset_id"], row["road"], row["status"]) for row in opened.assets] == [
        ("A00001", "day1", "new"),
        ("A00003", "day1", "new"),
    ]
    assert [(row["asset_id"], row["reason"]) for row in opened.withdrawn] == [
        ("A00002", "It left with the drive day0.")
    ]
    assert "left with the drive day0" in wayside.explain(survey, "A00002").unlisted
    assert [asset.asset_id for asset in wayside.audit(staged_drives([*BOTH, LATE]), survey).assets][1] == "A00004"
    wayside.change_drives(survey, remove=["day1", "day2"])
    assert tables(survey) == [[], []] and files(survey, "evidence") == files(survey, "digests") == []


def test_an_asset_comes_back_if_the_one_that_it_was_merged_into_leaves(staged_drives, survey):
    wayside.audit(staged_drives(BOTH, [*BOTH, LATE]), survey)
    with open_survey(survey) as store:
        ReviewState(store).correct("A00001", Action.MERGE, "A00003", None)
    wayside.change_drives(survey, remove=["day1"])
    with open_survey(survey) as store:
        assert ReviewState(store).state("A00001")[1] is None and len(tables(survey)[0]) == 2


def test_corrections_follow_a_renamed_drive_and_outlast_a_removed_one(staged_drives, survey):
    videos = staged_drives(BOTH, [SECOND], [SECOND])
    wayside.audit(videos, survey)
    with open_survey(survey) as store:
        ReviewState(store).correct("A00001", Action.ORDER, "", None)
        ReviewState(store).correct("A00002", Action.VERDICT, "leaning", ("day1", 1))
    wayside.change_drives(survey, rename={"day0": "day1", "day1": "day0"}, remove=["day2"])
    assert wayside.audit(videos[:2], survey).assets[0].road == "day1"
    assert [(row["drive"], row["condition"]) for row in tables(survey)[1][2:]] == [("day1", ""), ("day0", "leaning")]
    assert wayside.audit(staged_drives(BOTH), survey).assets[0].job == "repaired"


def test_a_doubtful_sighting_is_a_candidate_until_a_second_pass_bears_it_out(staged_drives, survey):
    weeks = [wayside.audit(staged_drives(things), survey) for things in (faint(BOTH), [SECOND], faint(BOTH))]
    assert [[asset.asset_id for asset in each.assets] for each in weeks] == [["A00001"]] * 2 + [["A00002", "A00001"]]
    assert all((survey / seen.picture).is_file() for seen in weeks[-1].observations)


@pytest.mark.parametrize(("east_m", "asset_count"), [(4, 2), (12, 1)])
def test_a_weak_sighting_that_looks_like_an_asset_is_listed_near_the_road(staged_drives, survey, east_m, asset_count):
    first, second = (digest := staged_road(post(east_m, 45), post(-4, 55))).sightings
    weak = replace(digest, sightings=(replace(first, strength=0.6, looks={"none": 0.1}), second))
    assert len(wayside.audit(staged_drives(weak), survey).assets) == asset_count


def test_a_listed_asset_stays_however_many_passes_doubt_it(staged_drives, survey):
    unsure = [replace(FIRST, detected=False), SECOND]
    result = wayside.audit(staged_drives(faint(BOTH), faint(BOTH), *[unsure] * (KEPT_DRIVES + 2)), survey)
    assert [(asset.asset_id, asset.status) for asset in result.assets] == [("A00002", "ok"), ("A00001", "ok")]


def test_a_survey_stays_bounded_and_keeps_the_reference_of_what_is_missing(staged_drives, survey, monkeypatch):
    wayside.audit(videos := staged_drives(BOTH, BOTH, *[[SECOND]] * (KEPT_DRIVES + 3)), survey)
    assert [row["frames_kept"] for row in wayside.open(survey).drives] == [0, 1, 0, 0, 0] + [1] * KEPT_DRIVES
    assert len(files(survey, "digests")) == KEPT_DRIVES + 1
    with monkeypatch.context() as patch:
        patch.setattr(workers, "map_stretch", lambda *_: pytest.fail("a freed drive was mapped again"))
        wayside.audit(videos, survey)
    pairs, pair = [], registrar.StretchPair
    monkeypatch.setattr(registrar, "StretchPair", lambda *given: pairs.append(given) or pair(*given))
    assert wayside.audit(staged_drives([SECOND]), survey).observations[10].verdict == "missing" and len(pairs) == 2

    result = wayside.audit(staged_drives(BOTH, [*BOTH, LATE]), survey)
    assert len(files(survey, "digests")) == KEPT_DRIVES
    assert all((survey / seen.picture).is_file() for seen in result.observations)
    assert [(a.road, round(a.chainage_m), a.status) for a in result.assets] == [
        ("day0", 35, "ok"),
        ("day0", 42, "new"),
        ("day0", 50, "ok"),
    ]
    assert [seen.reason for seen in result.observations if seen.asset_id == "A00003"] == [
        *["not_yet_installed"] * KEPT_DRIVES,
        "detected",
    ]


def test_a_road_without_assets_is_freed_too_and_another_road_is_not(staged_drives, survey):
    elsewhere = replace(staged_road(), origin=(51, 8))
    wayside.audit(staged_drives(elsewhere, *[[]] * (KEPT_DRIVES + 1)), survey)
    assert [row["frames_kept"] for row in wayside.open(survey).drives] == [1, 0] + [1] * KEPT_DRIVES


def test_a_rejected_asset_holds_no_digest_and_is_not_listed_again(staged_drives, survey):
    wayside.audit(staged_drives(BOTH), survey)
    with open_survey(survey) as store:
        ReviewState(store).correct("A00001", Action.REJECT, "", None)
    wayside.audit(staged_drives(*[[SECOND]] * KEPT_DRIVES), survey)
    assert len(files(survey, "digests")) == KEPT_DRIVES
    assert [asset.asset_id for asset in wayside.audit(staged_drives(BOTH), survey).assets] == ["A00002"]


@pytest.mark.parametrize("fate", ["lost", "cut short", "garbled"])
def test_a_lost_digest_costs_its_frames_only(staged_drives, survey, fate):
    videos = staged_drives(BOTH, BOTH)
    second = wayside.audit(videos, survey).passes[1].stretches[0]
    before, data = tables(survey), (path := survey / "digests" / f"{second}.zip").read_bytes()
    path.write_bytes(data[: len(data) // 2] + (bytes(64) + data[len(data) // 2 + 64 :]) * (fate == "garbled"))
    if fate == "lost":
        path.unlink()
    wayside.audit([], survey)
    assert tables(survey) == before
    assert [asset.status for asset in wayside.audit(staged_drives([SECOND]), survey).assets] == ["missing", "ok"]
    wayside.audit(videos, survey)
    with open_survey(survey) as store:
        assert store.digests.holds(second)


def test_without_any_digest_assets_are_still_known_but_not_missed(staged_drives, survey):
    wayside.audit(staged_drives([*BOTH, LATE]), survey)
    shutil.rmtree(survey / "digests")
    later = wayside.audit(staged_drives([LATE, SECOND]), survey)
    assert [asset.status for asset in later.assets] == ["unconfirmed", "ok", "ok"]


def test_a_better_rule_decides_again_without_pictures(staged_drives, survey, monkeypatch):
    wayside.audit(staged_drives(BOTH, [SECOND]), survey)
    shutil.rmtree(survey / "digests")
    before = tables(survey)
    monkeypatch.setitem(vars(thresholds.THRESHOLDS), "sure_registration", 0.9)
    assert "Today's rules say unseen" in wayside.explain(survey, "A00001").passes[1].reasoning
    assert wayside.audit([], survey).assets[0].status == "unconfirmed"
    assert "the pictures fit poorly" in wayside.explain(survey, "A00001").passes[1].reasoning.lower()
    monkeypatch.undo()
    wayside.audit([], survey)
    assert tables(survey) == before


@pytest.mark.parametrize("gps_moves_m", [0, 500])
def test_a_drive_that_is_read_again_keeps_its_assets_and_has_them_judged(
    staged_drives, survey, monkeypatch, gps_moves_m
):
    """The new reading misses the first post, and may have a log that puts it elsewhere."""
    videos, map_stretch = staged_drives(BOTH), workers.map_stretch
    wayside.audit(videos, survey)
    origin = tuple(to_lat_lon(np.array([(0, gps_moves_m)]), (50, 8))[0])

    def otherwise(*order):
        return replace(made := map_stretch(*order), sightings=made.sightings[1:], origin=origin)

    monkeypatch.setattr(workers, "map_stretch", otherwise)
    again = wayside.audit(videos, survey, settings=wayside.Settings(spacing_m=4))
    assert [(a.asset_id, round((a.lat - origin[0]) * 111_230)) for a in again.assets] == [
        ("A00001", 35),
        ("A00002", 50),
    ]
    assert len(again.passes) == len(files(survey, "digests")) == 1 and len(files(survey, "evidence")) == 2
    monkeypatch.setattr(workers, "map_stretch", lambda *order: replace(map_stretch(*order), origin=origin))
    assert [asset.status for asset in wayside.audit(staged_drives([SECOND]), survey).assets] == ["missing", "ok"]


def test_an_asset_outlasts_a_new_reading_that_cannot_be_compared_with_the_old(staged_drives, survey, monkeypatch):
    videos, map_stretch = staged_drives(BOTH), workers.map_stretch
    wayside.audit(videos, survey)
    shutil.rmtree(survey / "digests")
    monkeypatch.setattr(workers, "map_stretch", lambda *order: replace(map_stretch(*order), sightings=()))
    again = wayside.audit(videos, survey, settings=wayside.Settings(spacing_m=4))
    assert [(seen.asset_id, seen.verdict, (survey / seen.picture).is_file()) for seen in again.observations] == [
        ("A00001", "present", True),
        ("A00002", "present", True),
    ]
    monkeypatch.setattr(workers, "map_stretch", map_stretch)
    assert [asset.status for asset in wayside.audit(staged_drives([SECOND]), survey).assets] == ["missing", "ok"]


def test_reading_a_drive_again_lends_no_pass_the_sighting_of_another(survey, monkeypatch):
    monkeypatch.setattr(registrar, "StretchPair", StagedPair)
    later = replace(whole := staged_road(*BOTH), keyframes=[replace(k, frame=k.frame + 500) for k in whole.keyframes])
    with open_survey(survey) as store:
        for reading in "ab":
            keys = [f"{reading}1", f"{reading}2"]
            for key, digest in zip(keys, (staged_road(*BOTH, LORRY), later), strict=True):
                store.digests.keep(replace(digest, key=key))
            drive = Reading("loop", reading, frozenset("x"), None, True, [[key] for key in keys])
            add_reading(store, drive, Tools(registrar.Registrar(PlaceModel()), None))
            assert [seen.verdict for seen in store.findings().observations[:2]] == ["hidden", "present"]


def test_an_old_drive_is_not_read_again_for_a_new_name_or_method(staged_drives, survey, tmp_path, monkeypatch):
    wayside.audit(videos := staged_drives(*[BOTH] * (KEPT_DRIVES + 1)), survey)
    monkeypatch.setattr(workers, "map_stretch", lambda *_: pytest.fail("a drive was mapped again"))
    wayside.audit([shutil.copy(videos[-1], tmp_path / "copy.mp4")], survey)
    monkeypatch.setattr(readings, "METHOD_VERSION", 0)
    assert len(wayside.audit(videos[:1], survey).passes) == len(videos)


def test_a_lost_digest_renews_no_reference(staged_drives, survey):
    second = wayside.audit(staged_drives(BOTH, BOTH), survey).passes[1].stretches[0]
    (survey / "digests" / f"{second}.zip").unlink()
    weeks = [[replace(FIRST, detected=False), SECOND]] * (KEPT_DRIVES + 1) + [[SECOND]]
    assert wayside.audit(staged_drives(*weeks), survey).assets[0].status == "missing"


def test_an_asset_that_a_removed_drive_bore_out_is_a_candidate_again(staged_drives, survey):
    wayside.audit(staged_drives(faint(BOTH, 0.7), BOTH), survey)
    assert wayside.change_drives(survey, remove=["day1"]) == ["A00002"]
    (confirmed, _) = wayside.audit(staged_drives(faint(BOTH, 0.7)), survey).assets
    assert (confirmed.status, confirmed.first_seen) == ("ok", NOON.date())


def test_each_direction_keeps_its_own_references(staged_drives, survey):
    posts = [post(east, north) for east, norths in ((3, (15, 27, 39)), (-6, (18, 30, 42))) for north in norths]
    way_back, bereft = (
        replace(each, scene=replace(each.scene, landmarks=np.ones((1, 3)), seen_in=np.array([(0, 19)])))
        for each in (back(posts), back(posts[1:]))
    )
    result = wayside.audit(staged_drives(posts, way_back, *[posts] * (KEPT_DRIVES + 1), bereft), survey)
    assert [asset.status for asset in result.assets] == ["missing"] + ["ok"] * 5
    assert [row["frames_kept"] for row in wayside.open(survey).drives] == [0, 1, 0] + [1] * (KEPT_DRIVES + 1)


def test_drives_without_gps_are_freed_too(staged_drives, survey):
    unplaced = replace(staged_road(*BOTH), origin=None, metric=False)
    assert len(wayside.audit(staged_drives(*[unplaced] * (KEPT_DRIVES + 2)), survey).assets) == 2
    assert len(files(survey, "digests")) == KEPT_DRIVES
