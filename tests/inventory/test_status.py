from datetime import timedelta

import pytest
from samples import NOON

from wayside import Condition, Observation, Reason, Verdict
from wayside.core.findings import Pass
from wayside.inventory.status import standing

LETTERS = {verdict[0]: (verdict, Reason.DETECTED, None) for verdict in Verdict} | {
    "l": (Verdict.PRESENT, Reason.DETECTED, Condition.LEANING),
    "d": (Verdict.PRESENT, Reason.DETECTED, Condition.DAMAGED),
    "o": (Verdict.HIDDEN, Reason.OVERGROWN, None),
    "v": (Verdict.HIDDEN, Reason.VEGETATION, None),
}


def history(letters, apart=timedelta(days=1)):
    passes = [Pass(f"d{number}", 1, NOON + number * apart, ()) for number in range(len(letters))]
    rows = [
        Observation("A1", run.drive, 1, verdict, reason, 1, None, condition)
        for run, (verdict, reason, condition) in zip(passes, map(LETTERS.get, letters), strict=True)
    ]
    return standing(rows, {run.drive: run.day for run in passes})


@pytest.mark.parametrize(
    ("letters", "status"),
    [
        ("p", "new"),
        ("pp", "ok"),
        ("pm", "missing"),
        ("pmhu", "missing"),
        ("pmp", "ok"),
        ("pph", "unconfirmed"),
        ("pu", "unconfirmed"),
        ("mp", "new"),
        ("mph", "unconfirmed"),
        ("php", "ok"),
        ("plh", "leaning"),
        ("pld", "damaged"),
        ("pdm", "missing"),
        ("pdp", "ok"),
        ("poh", "overgrown"),
        ("pmo", "missing"),
        ("pop", "ok"),
        ("pv", "unconfirmed"),
        ("pvv", "overgrown"),
    ],
)
def test_status(letters, status):
    assert history(letters).status == status


def test_two_passes_of_one_day_leave_an_asset_new():
    assert history("pp", timedelta(hours=1)).status == "new"


def test_dates():
    assert [day.day for day in history("hpmpmhmu")[1:]] == [6, 8, 11, 9]
