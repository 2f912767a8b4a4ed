"""Lorries that hide the verge."""

from dataclasses import dataclass

import numpy as np

from wayside.core.arrays import Array
from wayside.lab.simulation.boxes import LORRY_LENGTH_M, LORRY_WIDTH_M
from wayside.lab.simulation.road import LANE_M, Asset, Panel, Road
from wayside.lab.simulation.sprites import Sprite

# How far the lorry's rear is ahead of the camera, by how far the camera is past the first post that the lorry hides.
OVERTAKES = ((-70, -40, -4, 25, 80), (-14, 2, 4.5, 30, 200))
IS_OVERTAKEN = ((-150, -70, -40, -4, 20), (200, 28, 6, 2.5, -14))


@dataclass(frozen=True)
class Lorry:
    rear: Sprite
    side: Sprite
    hides: Asset
    alongside_m: float = 0  # For how much longer it keeps level with the camera.

    @property
    def _script(self) -> tuple[Array, Array]:
        past, ahead = map(np.array, IS_OVERTAKEN if self.hides.across_m > 0 else OVERTAKES)
        return self.hides.along_m + past + self.alongside_m * (past > -40), ahead

    def panels(self, road: Road, camera_along: float) -> list[Panel]:
        side = np.sign(self.hides.across_m)
        along = camera_along + float(np.interp(camera_along, *self._script))
        flank = road.place(along + np.array([0, LORRY_LENGTH_M]), side * (LANE_M - LORRY_WIDTH_M) / 2)
        return [Panel(self.side, flank[:: -int(side)]), road.facing(self.rear, along, side * LANE_M / 2)]
