"""The likely cause, where a stretch cannot be fitted to its reference."""

import numpy as np
from scipy.spatial.transform import Rotation

from wayside.change.evidence import Obstacle
from wayside.change.references import Expected
from wayside.change.thresholds import Thresholds
from wayside.core.digest import Digest
from wayside.core.keyframes import is_moving
from wayside.core.labels import Label
from wayside.registration.transfer import viewpoint

TRAFFIC_SHARE = 0.25  # Of the picture.
FEWEST_LANDMARKS = 40
FURTHEST_TURN_DEG, WIDEST_ZOOM = 25, 2.5


def obstacle(expected: Expected, digest: Digest, limits: Thresholds) -> Obstacle:
    home, scene = expected.reference.digest, digest.scene
    if not (home.keyframes and digest.keyframes):
        return Obstacle.NO_REFERENCE
    view = int(np.abs(scene.path.along - viewpoint(expected.place.shape, digest)).argmin())
    labels = digest.keyframes[view].maps().labels
    grey = digest.keyframes[view].get_grey_image()[::2, ::2]
    land = grey[(labels != Label.SKY) & (labels != Label.UNKNOWN)]
    dark, bright = np.percentile(land if land.size else grey, (80, 20))
    turn_deg = np.degrees(Rotation.from_matrix(scene.mount @ home.scene.mount.T).magnitude())
    zoom = scene.camera.field_of_view_deg / home.scene.camera.field_of_view_deg
    found = {
        Obstacle.LIGHT: dark < limits.darkest or bright > limits.brightest,
        Obstacle.TRAFFIC: is_moving(labels).mean() > TRAFFIC_SHARE,
        Obstacle.BLUR: len(scene.landmarks_of(view)) < FEWEST_LANDMARKS,
        Obstacle.MOUNT: turn_deg > FURTHEST_TURN_DEG,
        Obstacle.LENS: not 1 / WIDEST_ZOOM < zoom < WIDEST_ZOOM,
    }
    return next((each for each, holds in found.items() if holds), Obstacle.ELSEWHERE)
