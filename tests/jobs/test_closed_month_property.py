"""A seeded property test: no later action changes a closed month, and its adjustments account for every difference."""

import random
import shutil
from collections import Counter
from datetime import date, timedelta

import pytest
from scripted_surveys import apply_correction
from staged_contracts import POSTS, write_register, write_route_and_sections

import wayside
from wayside import Selection, Settings
from wayside.contract.adjustments import COUNTS
from wayside.core.tables import write_csv
from wayside.inventory.contract import Contract
from wayside.inventory.corrections import Action
from wayside.inventory.ledger import Ledger
from wayside.inventory.opening import read_survey

MONTH = "2025-05"


class Contractor:
    """Each method is an action, whose arguments come from `generator`."""

    def __init__(self, survey, late_videos, generator):
        self.survey, self.directory, self.late_videos, self.generator = survey, survey.parent, late_videos, generator

    def _choose(self, table, column):
        return self.generator.choice([row[column] for row in getattr(wayside.open(self.survey), table) if row[column]])

    def _choose_day(self):
        return date(2025, 5, 6) + timedelta(self.generator.randrange(25))

    def add_late_drives(self):
        wayside.audit(self.late_videos, self.survey)

    def remove_drive(self):
        wayside.change_drives(
            self.survey, remove=[self.generator.choice(wayside.open(self.survey).drives[1:])["drive"]]
        )

    def rename_drive(self):
        wayside.change_drives(self.survey, rename={self._choose("drives", "drive"): "renamed"})

    def prune_frames(self):
        wayside.prune(self.survey, keep=1)

    def correct_verdict(self):
        row = self.generator.choice(wayside.open(self.survey).observations)
        verdict = "missing" if row["verdict"] == "present" else "present"
        apply_correction(self.survey, row["asset_id"], Action.VERDICT, verdict, row["drive"])

    def reject_asset(self):
        apply_correction(self.survey, self._choose("assets", "asset_id"), Action.REJECT)

    def report_fault_and_repair(self):
        day = self._choose_day()
        wayside.report_fault(self.survey, self._choose("assets", "asset_id"), "damaged", day, done=day)

    def stop_clock(self):
        wayside.stop_clock(self.survey, day := self._choose_day(), day + timedelta(7), "Road works")

    def backdate_terms(self):
        settings = Settings(days_allowed=f"missing={self.generator.randrange(1, 30)}", valid_from=date(2025, 5, 1))
        wayside.audit([], self.survey, settings=settings)

    def backdate_register_and_sections(self):
        register = write_register(self.directory / "new.csv", ["K-1", "K-2", "K-3"])
        write_csv(
            sections := self.directory / "one.csv", ("section", "road", "from_km", "to_km"), [("All", "N-1", 0, 1)]
        )
        wayside.audit(
            [], self.survey, settings=Settings(register=register, sections=sections, valid_from=self._choose_day())
        )

    def restore_backup(self):
        wayside.backup(self.survey, archive := self.directory / "backup.zip")
        shutil.rmtree(self.survey)
        shutil.unpack_archive(archive, self.survey)


def read_closed_month(survey):
    """Return the bytes of the package, the report and the indicators."""
    paths = [survey.parent / f"may.{suffix}" for suffix in ("zip", "html", "csv")]
    wayside.close(survey, MONTH, paths[0], overwrite=True)
    for path in paths[1:]:
        wayside.export(survey, path, Selection(month=MONTH), overwrite=True)
    return [path.read_bytes() for path in paths]


def count_current_figures(survey):
    with read_survey(survey) as store:
        rows = Contract(Ledger.of(store, only_assets=True), as_of=date(2025, 5, 31)).compute_indicators(MONTH)
    return Counter({(row.section, row.type, name): getattr(row, name) for row in rows for name in COUNTS})


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_no_later_action_changes_a_closed_month(staged_drives, tmp_path, seed):
    generator, survey = random.Random(seed), tmp_path / "survey"
    videos = staged_drives(POSTS, POSTS[1:], POSTS[1:], POSTS[:3], POSTS)
    late_videos = [videos.pop(), videos.pop(generator.randrange(1, 4))]
    register = write_register(tmp_path / "register.csv", ["H-1", "H-2", "H-3", "H-4"])
    wayside.audit(
        videos, survey, settings=Settings(**write_route_and_sections(tmp_path), register=register, days_allowed="3")
    )
    frozen_counts, expected = count_current_figures(survey), read_closed_month(survey)
    contractor, actions = (
        Contractor(survey, late_videos, generator),
        [name for name in vars(Contractor) if name[0] != "_"],
    )
    generator.shuffle(actions)
    for action in actions:
        getattr(contractor, action)()
        assert read_closed_month(survey) == expected, action
        adjusted_counts = frozen_counts.copy()
        for row in (row for row in wayside.open(survey).adjustments if row["figure"] in COUNTS):
            adjusted_counts[row["section"], row["type"], row["figure"]] += row["after"] - row["before"]
        assert adjusted_counts == count_current_figures(survey), action
    assert adjusted_counts != frozen_counts
    assert wayside.check(survey) == []
