from dataclasses import replace

import pytest
from staging import Thing, staged

from wayside import Label
from wayside.change.thresholds import THRESHOLDS
from wayside.change.trace import trace


@pytest.mark.parametrize(("height_m", "has_a_lean"), [(1.1, True), (3.5, False)])
def test_a_bent_thing_leaves_a_trace_but_only_a_short_one_tells_its_lean(height_m, has_a_lean):
    upright = Thing(Label.POLE, 4, 40, 0, height_m, 0.13)
    (before,) = staged([upright]).sightings
    found = trace(before.shape, staged([replace(upright, lean=0.45)]), [], THRESHOLDS, is_sign=False)
    assert found.best >= THRESHOLDS.faint_trace and bool(found.lean) == has_a_lean
