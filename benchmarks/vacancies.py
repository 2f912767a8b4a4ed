"""How often a register's row is called empty: where a post stands that the pass did not sight, and where none does.

Give surveys that still have their digests. Each place is put some metres off, as a register's would be.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from markdown_table import print_table

from wayside import Kind, Verdict
from wayside.change.history import decide_history
from wayside.change.thresholds import THRESHOLDS
from wayside.change.vacancy import Verge, look_for
from wayside.inventory.opening import read_survey
from wayside.inventory.store import Survey
from wayside.inventory.vacancies import ANCHORED_M

ERROR_M, BETWEEN_M = (1.5, 0.5), 12


def looks(survey: Survey) -> Iterator[tuple[str, Verdict]]:
    random = np.random.default_rng(0)
    listed = dict(survey.database.execute("SELECT id, kind FROM assets WHERE asset_id NOT NULL"))
    for asset in (asset for asset, kind in listed.items() if kind == Kind.POST):
        for visit, decision in decide_history(survey.evidence.visits(asset), THRESHOLDS):
            digest, spot, sighted = survey.stretches.digest(visit.stretch), visit.evidence.spot, visit.evidence.sighted
            if not spot or not digest.keyframes or decision.verdict != Verdict.PRESENT:
                continue
            numbers = survey.evidence.sighted_in(visit.stretch)
            taken = [digest.sightings[number] for each, number in numbers.items() if each in listed]
            others = tuple(each for at, each in enumerate(digest.sightings) if not sighted or at != sighted.number)
            cases = {"A post, its sighting taken away": (replace(digest, sightings=others), 0)}
            cases[f"Empty verge, {BETWEEN_M} m before a post"] = digest, BETWEEN_M
            cases = cases if sighted else {"A post, not sighted": (digest, 0)}
            for case, (shown, back_m) in cases.items():
                place = random.normal((spot.along_m + digest.lead_in_m - back_m, spot.offset_m), ERROR_M)
                yield case, look_for(Kind.POST, Verge(*place, *ANCHORED_M), shown, taken, THRESHOLDS).verdict


def main(surveys: list[Path]) -> None:
    counts = Counter[tuple[str, Verdict]]()
    for folder in surveys:
        with read_survey(folder) as survey:
            counts.update(looks(survey))
    totals = Counter(case for case, _ in counts.elements())
    rows = ((case, f"{counts[case, Verdict.MISSING]} of {total}") for case, total in sorted(totals.items()))
    print_table(("At the row's place", "Called empty, in one pass"), rows)


if __name__ == "__main__":
    typer.run(main)
