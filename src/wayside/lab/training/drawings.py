"""Drawings of signs: PNGs with a clear background, each named as `regulatory--yield--g1.png`."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from wayside.core.errors import InputError, reading
from wayside.core.labels import Label
from wayside.lab.simulation.sprites import Sprite, cut_out

Drawings = dict[str, list[Sprite]]  # The designs of each name, each 1 high.


def read_drawings(folder: Path) -> Drawings:
    drawings = defaultdict(list)
    for path in sorted(folder.glob("*--*--*.png")):
        with reading(path):
            picture = cv2.cvtColor(np.asarray(Image.open(path).convert("RGBA")), cv2.COLOR_RGBA2BGRA)
        x, y, width, height = cv2.boundingRect((picture[..., 3] > 127).view(np.uint8))
        if width:
            plate = picture[y : y + height, x : x + width]
            sprite = cut_out(plate[..., :3], plate[..., 3], width / height, 1, Label.SIGN)
            drawings[path.stem.rsplit("--", 1)[0]].append(sprite)
    if not drawings:
        raise InputError(folder, "holds no drawings of signs", "Name each like regulatory--yield--g1.png.")
    return dict(drawings)
