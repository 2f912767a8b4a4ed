"""Names for arrays by what they hold, and small helpers on arrays of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Image = Array  # (H, W, 3) BGR bytes, or (H, W) grey.
type Labels = Array  # Class ids; see `Label`.
type Features = Array  # (h, w, C), a vector for each cell of a picture.
type Mask = Array  # Booleans.
type Pixels = Array  # (..., 2) x and y.
type Boxes = Array  # (N, 4) x0, y0, x1, y1.
type Points3 = Array  # (..., 3) metres.
type Rotations = Array  # (N, 3, 3)
type LatLons = Array  # (N, 2) degrees in WGS 84.


def unit(vectors: Array) -> Array:
    """Vectors along the last axis scaled to length 1; zero stays zero."""
    return vectors / np.maximum(np.sqrt(np.einsum("...c,...c", vectors, vectors))[..., None], 1e-12)


def path_lengths(points: Array) -> Array:
    """Distance from the first point to each point, along the polyline."""
    return np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]


def interpolate_rows(at: Array | float, known_at: Array, rows: Array) -> Array:
    """`np.interp` for each column of `rows`."""
    return np.stack([np.interp(at, known_at, column) for column in rows.T], axis=-1)
