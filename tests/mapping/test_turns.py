from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from wayside.inputs.footage import Drive
from wayside.mapping.stretches import cut


def passes(*legs, wander_m=0.3):
    """Each leg is so many frames, of so many metres each, over which the car turns by so many degrees."""
    steps = np.concatenate([np.full((frames, 2), (metres, degrees / frames)) for frames, metres, degrees in legs])
    places = np.cumsum(steps[:, 0] * np.exp(1j * np.radians(np.cumsum(steps[:, 1]))))
    places = np.c_[places.real, places.imag] + np.random.default_rng(0).normal(0, wander_m, (len(steps), 2))
    footage = SimpleNamespace(time_s=np.arange(len(steps)) / 10)
    return [
        (each[0].lead_in, each[0].start, each[-1].stop, each[-1].is_last)
        for each in cut(Drive(Path(), footage, odometry=places))
    ]


@pytest.mark.parametrize(
    "middle",
    [[(150, 1, 120)], [(300, 0, 0)], [(10, 1, -45), (20, 1, 90), (10, 1, -45)], [(20, 1, 12), (20, 1, -12)]],
    ids=["a bend", "a stop", "straight over a roundabout", "a change of lane"],
)
def test_one_road_is_one_pass(middle):
    assert len(passes((100, 1, 0), *middle, (100, 1, 0))) == 1


def test_a_junction_ends_a_pass_and_the_next_is_led_into():
    first, second = passes((100, 1, 0), (16, 1, 90), (100, 1, 0))
    assert first[2:] == (second[1], False) and second[:2] == pytest.approx((54, 108), abs=7)


def test_turning_round_belongs_to_neither_pass():
    first, second = passes((100, 1, 0), (30, 0.2, 180), (100, 1, 0))
    assert first[3] and 90 < first[2] < 105 and 120 < second[0] == second[1] < 140
