"""An asset's verdicts week by week, for the straight-line diagram."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby

from wayside.core.findings import Observation, Reason, Verdict
from wayside.inventory.drives import StoredDrive

LONGEST_PAUSE = 8  # So many weeks without a drive still get their rows.
NOT_DRIVEN = "-"
LETTERS = {
    "present": "p",
    "hidden": "h",
    "missing": "m",
    "unseen": "u",
    "leaning": "l",
    "damaged": "d",
    "replaced": "r",
}
WEIGHTS = {NOT_DRIVEN: 0, "u": 1, "h": 2, "o": 3}  # A view that settles it outweighs these, and a later one an earlier.
SETTLED = 4


def _week_of(drive: StoredDrive) -> str:
    """Its Monday. A drive without a date is a week of its own."""
    return str(drive.day - timedelta(drive.day.weekday())) if drive.day else drive.name


def weeks_of(drives: Iterable[StoredDrive]) -> list[str]:
    weeks, last = list[str](), date.min
    for drive in drives:
        if drive.day:
            monday = date.fromisoformat(_week_of(drive))
            if (apart := (monday - last).days // 7) <= LONGEST_PAUSE + 1:
                weeks += [str(last + timedelta(weeks=step)) for step in range(1, apart)]
            last = monday
        weeks.append(_week_of(drive))
    return list(dict.fromkeys(weeks))


class Weekly:
    def __init__(self, weeks: Sequence[str], drives: Iterable[StoredDrive]) -> None:
        numbers = {week: number for number, week in enumerate(weeks)}
        self._count = len(weeks)
        self._numbers = {drive.name: numbers[week] for drive in drives if (week := _week_of(drive)) in numbers}

    def __call__(self, observations: Iterable[Observation]) -> str:
        """In runs: `p40h1m3` is present for forty weeks, hidden for one, and missing for three."""
        letters, weight = [NOT_DRIVEN] * self._count, WEIGHTS.get
        for seen in observations:
            if (at := self._numbers.get(seen.drive)) is None or seen.reason is Reason.NOT_YET_INSTALLED:
                continue
            is_overgrown = seen.reason is Reason.OVERGROWN and seen.verdict is Verdict.HIDDEN
            letter = "o" if is_overgrown else LETTERS[seen.condition or seen.verdict]
            if weight(letter, SETTLED) >= weight(letters[at], SETTLED):
                letters[at] = letter
        return "".join(f"{letter}{len(list(run))}" for letter, run in groupby(letters))
