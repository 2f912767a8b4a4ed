import numpy as np

from wayside.inputs.opening import open_drive
from wayside.lab.evaluation.lorries import EACH_M, with_lorries
from wayside.lab.evaluation.occlusion import Queries, Tally, View, tally
from wayside.registration.retrieval.days import Days

PASTED_DAY = 2


def queries_along(along):
    """Two days of one road, and the first again with lorries. A vehicle hides the second day's first ten frames."""
    days = Days([None] * 3, [np.c_[along, np.zeros((len(along), 2))]] * 3, np.ones(len(along), bool))
    second = np.where(np.arange(len(along)) < 10, View.OCCLUDED, View.CLEAR)
    return Queries(days, [np.full(len(along), View.CLEAR), second, np.full(len(along), View.PASTED)])


def test_views_are_counted_apart_with_what_the_reverse_check_removes():
    def answer(day, frame, other, candidates):
        if day == PASTED_DAY:
            return -1 if frame < 5 else frame
        return {(1, 3): 20, (1, 4): 5}.get((day, frame), frame)

    assert tally(queries_along(2.0 * np.arange(30)), answer) == {
        # The first day's frame 3 is matched rightly, but its match leads elsewhere.
        View.CLEAR: Tally(queries=50, right=50, wrong=0, right_removed=1, wrong_removed=0),
        View.OCCLUDED: Tally(queries=10, right=9, wrong=1, right_removed=0, wrong_removed=1),
        View.PASTED: Tally(queries=30, right=25, wrong=0, right_removed=0, wrong_removed=0),
    }


def test_a_match_beyond_the_first_days_road_is_checked_against_that_road():
    queries, searched = queries_along(2.0 * np.arange(30)), []
    queries.days.places[1] = queries.days.places[1] + (20, 0, 0)
    tally(queries, lambda day, frame, other, among: searched.append(len(among)) or 29)
    assert set(searched) == {30}


def test_every_frame_of_a_stop_is_right():
    along = np.r_[0:20:2, [20] * 10, 22:40:2].astype(float)
    counts = tally(queries_along(along), lambda day, frame, *_: 19 if 10 <= frame < 20 else frame)
    assert all(each.right == each.queries and not each.right_removed for each in counts.values())


def test_a_pasted_lorry_hides_one_roadside_and_then_the_other(street):
    drive = open_drive(street[0][0])
    pasted = with_lorries(drive, EACH_M / 30 * np.arange(60), horizon=0.5)
    for frame, side in ((15, 1), (45, 0)):
        plain, covered = (next(each.footage.frames(frame)).picture((128, 96)) for each in (drive, pasted))
        halves = [half.mean() for half in np.hsplit((plain != covered).any(2), 2)]
        assert halves[side] > 0.4 and halves[1 - side] == 0
