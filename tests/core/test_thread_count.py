import cv2
import pytest

from wayside.core.cores import cores


@pytest.mark.parametrize(
    ("value", "expected"), [("3", 3), ("4,2", 4), (" 4 , 2 ", 4), ("", 7), ("auto", 7), ("0", 7), ("-1", 7), ("2.5", 7)]
)
def test_omp_num_threads(monkeypatch, value, expected):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 7)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert cores() == expected
