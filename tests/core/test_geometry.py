from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import CAMERA

from wayside.core.geodesy import to_lat_lon, to_metres
from wayside.core.path import RoadPath


@given(st.floats(0, 1151), st.floats(0, 647), st.floats(-0.6, 0.1))
def test_a_pixels_ray_projects_back_onto_it(x, y, distortion):
    camera = replace(CAMERA, distortion=distortion)
    assert camera.project(7 * camera.rays(np.array([x, y]))) == pytest.approx([x, y], abs=1e-6)


def test_what_is_behind_the_camera_is_not_seen():
    assert CAMERA.sees(np.array([[0, 0, 5.0], [0, 0, -5], [9, 0, 5]])).tolist() == [True, False, False]


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(-900, 900), st.floats(-900, 900))
def test_metres_survive_the_trip_through_degrees(lat, lon, east, north):
    there = to_lat_lon(np.array([[east, north]]), (lat, lon))
    assert to_metres(there, (lat, lon))[0] == pytest.approx([east, north], abs=1e-4)


def test_a_thousandth_of_a_degree_north_is_111_metres():
    assert to_metres(np.array([[45.001, 7.0]]), (45, 7))[0] == pytest.approx([0, 111.13], abs=0.01)


@pytest.mark.parametrize(("point", "along", "right"), [((4, 10), 10, 4), ((-2, 45), 45, -2), ((1, -6), -6, 1)])
def test_places_beside_and_beyond_a_path(point, along, right):
    path = RoadPath(np.c_[np.zeros(11), np.arange(11) * 3.0])
    assert np.ravel(path.locate(np.array([point]))) == pytest.approx([along, right])
