"""A camera with one term of radial distortion."""

from dataclasses import dataclass, replace

import numpy as np

from wayside.core.arrays import Array, Boxes, Mask, Pixels, Points3


def _squared(offsets: Pixels) -> Array:
    return offsets[..., :1] ** 2 + offsets[..., 1:] ** 2  # A sum over so short an axis is slow.


@dataclass(frozen=True)
class Camera:
    """Axes are x right, y down, z forward. Pixel centres lie at whole numbers.

    `distortion` is k of the division model: a pixel r half-diagonals from the centre would lie at r / (1 + k r²) in a
    pinhole camera. It is 0 for straight lines and about -0.5 for an action camera's wide mode.

    Its pictures are the recorded frames, turned about the principal point so as to undo a `roll`, in radians.
    """

    width: int
    height: int
    focal: float
    cx: float
    cy: float
    distortion: float = 0.0
    roll: float = 0.0

    @classmethod
    def from_field_of_view(cls, width: int, height: int, degrees: float) -> Camera:
        """`degrees` is taken across the longer side."""
        focal = max(width, height) / 2 / np.tan(np.radians(degrees) / 2)
        return cls(width, height, float(focal), (width - 1) / 2, (height - 1) / 2)

    @property
    def half_diagonal(self) -> float:
        return float(np.hypot(self.width, self.height) / 2)

    @property
    def field_of_view_deg(self) -> float:
        """Across the longer side."""
        edge = (self.cx + self.width / 2, self.cy) if self.width > self.height else (self.cx, self.cy + self.height / 2)
        return float(2 * np.degrees(np.arctan(np.linalg.norm(self.rays(np.array(edge))[:2]))))

    def resized(self, width: int, height: int) -> Camera:
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, width=width, height=height, focal=self.focal * across, cx=cx, cy=cy)

    def rays(self, pixels: Pixels) -> Array:
        """Pixels (..., 2) to directions (..., 3) with z = 1."""
        offsets = pixels - (self.cx, self.cy)
        bend = 1 + self.distortion * _squared(offsets) / self.half_diagonal**2
        return np.concatenate([offsets / (np.maximum(bend, 0.1) * self.focal), np.ones_like(bend)], axis=-1)

    def project(self, points: Points3) -> Array:
        """Points (..., 3) to pixels (..., 2). A point behind the camera has no meaningful pixel: see `sees`."""
        offsets = self.focal * points[..., :2] / np.maximum(points[..., 2:], 1e-3)
        squared = _squared(offsets) / self.half_diagonal**2
        return offsets * 2 / (1 + np.sqrt(np.maximum(1 - 4 * self.distortion * squared, 0.01))) + (self.cx, self.cy)

    def contains(self, pixels: Pixels, margin: float = 0) -> Array:
        """Whether they lie both in the picture and in the recorded frame."""
        last = np.array([self.width, self.height]) - 1 - margin
        inside = ((pixels >= margin) & (pixels <= last)).all(-1)
        if self.roll:
            recorded = self.in_frame(pixels)
            inside &= ((recorded >= margin) & (recorded <= last)).all(-1)
        return inside

    @property
    def to_frame(self) -> Array:
        """(2, 3): from the picture's pixels to the recorded frame's, at the same size."""
        turn = np.array([[np.cos(self.roll), np.sin(self.roll)], [-np.sin(self.roll), np.cos(self.roll)]])
        return np.c_[turn, (self.cx, self.cy) - turn @ (self.cx, self.cy)]

    def in_frame(self, pixels: Pixels) -> Pixels:
        return pixels @ self.to_frame[:, :2].T + self.to_frame[:, 2]

    def clears(self, boxes: Boxes, margin: float) -> Mask:
        """Whether no edge of the picture comes this near to the middle of either side of the (..., 4) boxes."""
        middle = (boxes[..., 1] + boxes[..., 3]) / 2
        left, right = (np.stack([x, middle], axis=-1) for x in (boxes[..., 0] - margin, boxes[..., 2] + margin))
        return self.contains(left) & self.contains(right)

    def sees(self, points: Points3, margin: float = 0) -> Array:
        return (points[..., 2] > 0.5) & self.contains(self.project(points), margin)
