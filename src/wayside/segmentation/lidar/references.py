"""Self-supervised reference labels: where the classifiers and the laser leave no doubt."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from wayside.core.arrays import Array
from wayside.core.labels import Label

CONFIDENT = 0.5  # More likely than all other classes together.
LASER_WEIGHT = 2.0
# Table I's weights of the agree and differ losses, in the order of Table III. Poles and signs, which the paper lacks,
# take those of its other small class.
WEIGHTS = {
    Label.PERSON: (1.5, 0.47),
    Label.GROUND: (0.47, 8.0),
    Label.VEGETATION: (0.5, 0),
    Label.BUILDING: (0.75, 0),
    Label.SKY: (0.5, 0.2),
    Label.VEHICLE: (3.0, 0.3),
    Label.UNKNOWN: (0, 0),
    Label.POLE: (1.5, 0.47),
    Label.SIGN: (1.5, 0.47),
}


class Cover(IntEnum):
    """What the laser found in a node."""

    MIXED = 0
    GROUND = 1
    OBJECT = 2
    NOTHING = 3
    UNKNOWN = 4  # There is no scan.


STANDING = (Label.BUILDING, Label.VEHICLE, Label.PERSON, Label.POLE, Label.SIGN)
CONFIRMED = {
    Cover.GROUND: (Label.GROUND, Label.VEGETATION),
    Cover.OBJECT: (Label.VEGETATION, *STANDING),
    Cover.NOTHING: (Label.SKY,),
}
RULED_OUT = {Cover.MIXED: (Label.SKY,), Cover.GROUND: (Label.SKY, *STANDING), Cover.OBJECT: (Label.SKY, Label.GROUND)}


def reference_weights(posteriors: Array, cover: Array, labels: Sequence[Label]) -> tuple[Array, Array]:
    """(N, L) weights of the agree and the differ loss. A reference label needs the classifiers, and the laser.

    `posteriors` are the classifiers' mean. The pLDA alone is hardly ever sure of a building, and never of a person.
    """

    def where(rule: dict[Cover, tuple[Label, ...]]) -> Array:
        return np.array([np.isin(labels, rule.get(each, ())) for each in Cover])[cover]

    agree, differ = np.array([WEIGHTS[label] for label in labels]).T
    return agree * (where(CONFIRMED) & (posteriors > CONFIDENT)), differ * where(RULED_OUT)
