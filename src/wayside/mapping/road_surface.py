"""Speed in camera heights per second, from the displacement of the road surface between frames.

Corner flow depends on the distance to the scenery, whereas the road is always one camera height away. Asphalt has few
corners, so whole top-down images are correlated. A longer lens scales the true speed in proportion: all speeds here are
for a lens of `REFERENCE_FIELD_OF_VIEW_DEG`, whatever the camera's own focal length.
"""

from collections import deque
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from wayside.core.arrays import Array, Image, Mask, unit
from wayside.core.camera import Camera

REFERENCE_FIELD_OF_VIEW_DEG = 80
DEFAULT_CAMERA_HEIGHT_M = 1.5
# The top-down grid, in camera heights.
CELL_SIZE = 0.1
LATERAL_OFFSETS = np.arange(-4, 4, CELL_SIZE)
FORWARD_OFFSETS = np.arange(2.5, 16, CELL_SIZE)
SHIFTS = np.arange(70) * CELL_SIZE
FFT_LENGTH = 216  # At least the row count plus the shift count, so that the correlation does not wrap.
SPEEDS = np.geomspace(0.3, 250, 270)
# Standard deviations, in cells, of the band-pass filter along the road, which removes continuous lines.
FINE_SIGMA, COARSE_SIGMA = 1.2, 5.0
SATURATION_GREY_LEVELS = 3.0
INDEPENDENT_COLUMN_COUNT = 20
# The short lag does not alias with dashed lines at high speed; the long lag resolves low speeds.
MIN_INTERVAL_S, FRAME_LAGS = 0.06, (1, 3)
WINDOW_SAMPLE_COUNT = 9
MIN_PEAK_SCORE = 6.0
MIN_MEASURED_SHARE = 0.25
MAX_DECELERATION = 4.0  # Camera heights per second squared. A faster drop in speed is a false peak.


@dataclass(frozen=True)
class RoadView:
    """Where the top-down grid lies in an image of half the camera's size."""

    pixels: Array  # (rows, columns, 2)
    weights: Array  # (rows, columns): 1 on the road, else 0.

    @classmethod
    def from_direction(cls, camera: Camera, direction: Array, road_mask: Mask) -> RoadView:
        """`direction` (3,) is that of travel in the axes of `camera`; `road_mask` has half its size."""
        scale = get_focal_ratio(camera)
        forward = unit(direction * (scale, scale, 1))
        right = unit(np.cross([0, 1, 0], forward))
        points = FORWARD_OFFSETS[:, None, None] * forward + LATERAL_OFFSETS[:, None] * right + np.cross(forward, right)
        pixels = (replace(camera, focal=camera.focal / scale).project(points) / 2).astype(np.float32)
        weights = cv2.remap(road_mask.astype(np.uint8), pixels[..., 0], pixels[..., 1], cv2.INTER_NEAREST)
        return cls(pixels, cv2.erode(weights, np.ones((3, 3))).astype(np.float32))

    def compute_spectrum(self, grey: Array) -> Array:
        """Return the FFT along the road of the top-down image, after a band-pass filter and a contrast limit."""
        values = cv2.remap(grey, self.pixels[..., 0], self.pixels[..., 1], cv2.INTER_LINEAR) * self.weights
        fine, coarse = (
            _blur_columns(values, sigma) / (_blur_columns(self.weights, sigma) + 1e-6)
            for sigma in (FINE_SIGMA, COARSE_SIGMA)
        )
        return np.fft.rfft(np.tanh((fine - coarse) / SATURATION_GREY_LEVELS) * self.weights, FFT_LENGTH, axis=0)


class RoadOdometer:
    """Measures the speed from frames that are added in order. It skips those within `min_interval_s` of the last."""

    def __init__(self, min_interval_s: float = MIN_INTERVAL_S) -> None:
        self.min_interval_s = min_interval_s
        self.view: RoadView | None = None  # Nothing is measured until it is set.
        self.latest_speed = np.nan  # NaN if the latest samples show no clear displacement.
        self._frames: deque[tuple[float, Array]] = deque(maxlen=max(FRAME_LAGS))
        self._times_s: list[float] = []
        self._scores: list[Array] = []  # For each sample, the score of each of `SPEEDS`.

    def add_frame(self, image: Image, time_s: float) -> None:
        if self._frames and time_s - self._frames[-1][0] < self.min_interval_s:
            return
        grey = cv2.pyrDown(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        if self._frames and self.view:
            spectrum, scores = self.view.compute_spectrum(grey), np.zeros(len(SPEEDS))
            for earlier_s, earlier in (self._frames[-lag] for lag in FRAME_LAGS if lag <= len(self._frames)):
                by_shift = _correlate_spectra(self.view.compute_spectrum(earlier), spectrum)
                scores += np.interp(SPEEDS * (time_s - earlier_s), SHIFTS, by_shift, right=0)
            self._scores.append(scores / np.sqrt(len(FRAME_LAGS)))
            self._times_s.append((self._frames[-1][0] + time_s) / 2)
            speed = _find_speed(self._scores[-WINDOW_SAMPLE_COUNT:])
            min_speed = self.latest_speed - MAX_DECELERATION * (time_s - self._frames[-1][0])
            self.latest_speed = min_speed if speed < min_speed else speed
        self._frames.append((time_s, grey))

    def get_distances(self, times_s: Array) -> Array:
        """Return the distance between consecutive `times_s`; NaN where under half of the samples have a speed."""
        radius, sample_times_s = WINDOW_SAMPLE_COUNT // 2, np.array(self._times_s)
        windows = (self._scores[max(index - radius, 0) : index + radius + 1] for index in range(len(self._scores)))
        speeds, distances = np.array([_find_speed(window) for window in windows]), []
        for start_s, stop_s in pairwise(times_s):
            samples = speeds[np.abs(sample_times_s - (start_s + stop_s) / 2) <= (stop_s - start_s + MIN_INTERVAL_S) / 2]
            measured = samples[np.isfinite(samples)]
            distances.append(np.median(measured) * (stop_s - start_s) if 2 * len(measured) > len(samples) else np.nan)
        return np.array(distances)


def get_focal_ratio(camera: Camera) -> float:
    """Return the focal length of `camera` over that of the reference lens."""
    return camera.focal / Camera.from_field_of_view(camera.width, camera.height, REFERENCE_FIELD_OF_VIEW_DEG).focal


def is_mostly_measured(distances: Array) -> bool:
    """Return whether enough of the results of `RoadOdometer.get_distances` are finite to give a scale."""
    return bool(np.isfinite(distances).sum() >= max(MIN_MEASURED_SHARE * len(distances), 1))


def _correlate_spectra(before: Array, after: Array) -> Array:
    """Return the score of each of `SHIFTS`, in standard deviations of the correlation between unrelated images."""
    correlation = np.fft.irfft((before * after.conj()).sum(1), FFT_LENGTH)
    before_power, after_power = ((np.abs(spectrum) ** 2).sum(1) for spectrum in (before, after))
    variance = 4 * before_power @ after_power / FFT_LENGTH**2 / INDEPENDENT_COLUMN_COUNT
    # The bonnet, reflections and traffic at the same speed correlate equally at opposite shifts, and so cancel.
    indices = np.arange(len(SHIFTS))
    return (correlation[indices] - correlation[-indices]) / np.sqrt(variance + 1)


def _find_speed(scores: list[Array]) -> float:
    """Return the speed with the highest combined score, or NaN if that is below `MIN_PEAK_SCORE`."""
    combined = np.sum(scores, axis=0) / np.sqrt(max(len(scores), 1))
    return float(SPEEDS[combined.argmax()]) if combined.max() >= MIN_PEAK_SCORE else np.nan


def _blur_columns(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (1, 0), sigmaX=1, sigmaY=sigma)
