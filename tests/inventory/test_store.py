import sqlite3
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta

import numpy as np
import pytest
from samples import NOON, read_table
from staging import post, staged

from wayside import InputError
from wayside.core.files import replacing
from wayside.core.tables import write_csv
from wayside.inventory.drives import Reading, by_date
from wayside.inventory.opening import FORMAT_VERSION, open_survey
from wayside.mapping.store import DigestStore


def test_a_newer_format_is_refused_untouched(tmp_path):
    with open_survey(tmp_path):
        pass
    with closing(sqlite3.connect(tmp_path / "survey.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    (tmp_path / ".lock").unlink(missing_ok=True)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="Upgrade wayside"), open_survey(tmp_path):
        pass
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("name", "cause"), [("survey.sqlite", "is damaged"), ("assets.csv", "would be overwritten")])
def test_other_peoples_files_are_left_alone(tmp_path, name, cause):
    (tmp_path / name).write_text("the agency's own register" * 20)
    with pytest.raises(InputError, match=cause), open_survey(tmp_path):
        pass
    assert (tmp_path / name).read_text() == "the agency's own register" * 20


def test_a_second_writer_is_refused(tmp_path):
    with open_survey(tmp_path), pytest.raises(InputError, match="in use by an audit"), open_survey(tmp_path):
        pass


def test_an_undated_drive_keeps_its_place_among_those_given_with_it():
    assert by_date("xyz", [NOON, None, NOON - timedelta(days=1)]) == ["z", "y", "x"]


def test_drives_go_by_date_and_get_names_of_their_own(tmp_path):
    """The undated one stays after the drive that was there before it."""
    with open_survey(tmp_path) as survey:
        for content, recorded in (("x", NOON), ("y", None), ("z", NOON - timedelta(days=1))):
            survey.drives.add(Reading("100GOPRO", content, frozenset([content]), recorded, False, []))
        assert [drive.name for drive in survey.drives.by_rank] == ["100GOPRO-3", "100GOPRO", "100GOPRO-2"]


@pytest.mark.parametrize("laser", [False, True])
def test_a_digest_comes_back_as_it_was_kept(tmp_path, laser):
    digest, folder = staged([post(4, 30)], landmarks=[(1, 2, 3)], laser=laser), DigestStore(tmp_path)
    folder.keep(digest)
    back = folder.digest(digest.key)
    np.testing.assert_equal(asdict(back) | {"keyframes": [asdict(view) for view in back.keyframes]}, asdict(digest))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError, match=r"a\.csv.*No space"), replacing(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "a.csv", ["drive", "lon"], [("=1+1", -3.5), ("Cañón, sur", None)], for_excel=True)
    assert read_table(tmp_path / "a.csv") == [{"drive": "'=1+1", "lon": "-3.5"}, {"drive": "Cañón, sur", "lon": ""}]
