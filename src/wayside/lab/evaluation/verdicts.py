"""An audit of a simulated road against what the simulator staged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from wayside.change.history import decide_history
from wayside.change.thresholds import THRESHOLDS
from wayside.core.arrays import Array
from wayside.core.errors import InputError
from wayside.core.findings import Asset, Observation
from wayside.core.geodesy import to_metres
from wayside.core.tables import find_table, read_text
from wayside.inventory.opening import open_survey

WITH_BIAS_M, SAME_ASSET_M = 6, 2.5  # How far a record may lie from its asset, before and after the bias is known.
NOT_FOUND = "not found"


@dataclass(frozen=True)
class Case:
    """One staged asset in one drive."""

    asset: str
    kind: str
    state: str  # See `simulation.mishaps.State`.
    weather: str
    true: str
    seen: Observation | None
    hardships: tuple[str, ...] = ()  # See `simulation.hardships.hardships_of`.
    is_listed: bool = True
    rule: str = ""  # That decided it.

    @property
    def given(self) -> str:
        return self.seen.verdict if self.seen else NOT_FOUND


@dataclass(frozen=True)
class Score:
    km: float  # Driven, over all drives.
    staged: int  # Assets that some drive had in clear view.
    wrong_kind: int  # Posts listed as poles, or the reverse.
    duplicates: int
    false: int
    errors_m: list[float]  # One for each staged asset that was found.
    beyond_bias_m: list[float]  # The same, once the whole road is shifted by its median error.
    stated_errors_m: list[float]
    cases: list[Case]
    of_extras: list[Observation]  # Of the false and the duplicate assets.

    @property
    def extra(self) -> int:
        return self.duplicates + self.false

    def of(self, verdict: str) -> tuple[int, int]:
        """How many true cases of a verdict were given it, and how many there were."""
        cases = [case for case in self.cases if case.true == verdict]
        return sum(case.given == verdict for case in cases), len(cases)


def with_rules(score: Score, survey: Path) -> Score:
    """From the survey that was scored."""
    with open_survey(survey, existing=True) as store:
        rules = {
            (store.drives.by_rank[visit.drive].name, name): decision.rule.name
            for asset, name in store.database.execute("SELECT id, asset_id FROM assets").fetchall()
            for visit, decision in decide_history(store.evidence.visits(asset), THRESHOLDS)
        }
    cases = [
        replace(case, rule=rules[seen.drive, seen.asset_id]) if (seen := case.seen) else case for case in score.cases
    ]
    return replace(score, cases=cases)


def pooled(scores: Sequence[Score]) -> Score:
    columns = zip(*(vars(score).values() for score in scores), strict=True)
    return Score(*(list(chain(*each)) if isinstance(each[0], list) else sum(each) for each in columns))  # type: ignore[arg-type]


def score_simulated(assets: Sequence[Asset], observations: Sequence[Observation], truth: Path) -> Score:
    """`truth` is the folder that `simulate` wrote."""
    rows, drives = read_truth(truth / "verdicts.csv"), read_truth(truth / "drives.csv")
    shown = {row["id"] for row in rows if row["verdict"] == "present"}
    staged = read_truth(truth / "assets.csv")
    places = np.array([(row["lat"], row["lon"]) for row in staged] + [(each.lat, each.lon) for each in assets], float)
    metres = to_metres(places, tuple(places[0]))
    offsets = metres[len(staged) :] - metres[: len(staged), None]
    kinds = np.array([row["kind"] for row in staged])[:, None], np.array([each.kind for each in assets], str)
    penalties = np.where((kinds[0] == "sign") != (kinds[1] == "sign"), np.inf, kinds[0] != kinds[1])
    rough = _pairs(offsets, penalties, WITH_BIAS_M)
    paired: Array = offsets[rough]
    bias: Array = np.median(paired, axis=0) if len(paired) else np.zeros(2)
    unbiased = offsets - bias
    pairs = _pairs(unbiased, penalties, SAME_ASSET_M)
    found = tuple(part[[staged[row]["id"] in shown for row in pairs[0]]] for part in pairs) if len(pairs[0]) else pairs

    extras = np.setdiff1d(np.arange(len(assets)), pairs[1])
    doubles = int((np.isfinite(penalties) & (np.linalg.norm(unbiased, axis=2) < 2 * SAME_ASSET_M)).any(0)[extras].sum())
    ids = {staged[row]["id"]: assets[column].asset_id for row, column in zip(*pairs, strict=True)}
    given = {(seen.drive, seen.asset_id): seen for seen in observations}
    kind, weather = {row["id"]: row["kind"] for row in staged}, {row["drive"]: row["weather"] for row in drives}
    return Score(
        sum(float(row["length m"]) for row in drives) / 1000,
        len(shown),
        int(penalties[pairs].sum()),
        doubles,
        len(extras) - doubles,
        np.linalg.norm(offsets[found], axis=1).tolist(),
        np.linalg.norm(unbiased[found], axis=1).tolist(),
        [assets[column].position_error_m or np.nan for column in found[1]],
        [
            Case(f"{truth}/{row['id']}", kind[row["id"]], row["state"], weather[row["drive"]], row["verdict"],
                 given.get((row["drive"], ids.get(row["id"], ""))),
                 tuple(filter(None, row.get("hardships", "").split(";"))), row["id"] in ids)
            for row in rows
            if row["id"] in shown
        ],
        [seen for seen in observations if seen.asset_id not in ids.values()],
    )  # fmt: skip


def _pairs(offsets: Array, penalties: Array, within_m: float) -> tuple[Array, Array]:
    """Rows of staged assets, and the columns of their records."""
    squares = (offsets**2).sum(2)
    allowed = (squares < within_m**2) & np.isfinite(penalties)
    rows, columns = linear_sum_assignment(np.where(allowed, squares + penalties, 2 * within_m**2))
    return rows[allowed[rows, columns]], columns[allowed[rows, columns]]


def read_truth(path: Path) -> list[dict[str, str]]:
    table = (
        find_table(read_text(path), lambda names: "id" in names or "drive" in names, path) if path.is_file() else None
    )
    if not table or not table.rows:
        raise InputError(path, "is missing or empty", "Give a folder that `wayside simulate` wrote.")
    return [dict(zip(table.names, cells, strict=False)) for _, cells in table.rows]
