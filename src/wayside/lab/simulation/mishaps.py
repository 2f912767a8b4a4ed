"""What becomes of a simulated road's assets from day to day."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.random import Generator

from wayside.lab.simulation import plants, posts
from wayside.lab.simulation.road import Asset, Panel, Road

# For each asset and day. Far above life, so that a short road holds enough of each.
RATES = {"removed": 0.035, "leaning": 0.02, "snapped": 0.02, "overgrown": 0.012}
SIGN_LOSS_RATE, REPAIR_RATE, INSTALLED_LATER_SHARE = 0.07, 0.25, 0.03
LEAN_DEG, STUMP_SHARE = (15, 40), (0.3, 0.6)


class State(StrEnum):
    STANDING = "standing"
    REMOVED = "removed"
    LEANING = "leaning"
    SNAPPED = "snapped"
    OVERGROWN = "overgrown"
    REPLACED = "replaced"
    NOT_YET_INSTALLED = "not_yet_installed"


@dataclass(frozen=True)
class Mishap:
    state: State
    panels: tuple[Panel, ...] = ()  # What stands in the asset's place.


def first_mishaps(road: Road, random: Generator) -> dict[str, Mishap]:
    later = (asset for asset in road.assets if asset.kind == "post" and random.random() < INSTALLED_LATER_SHARE)
    return {asset.name: Mishap(State.NOT_YET_INSTALLED) for asset in later}


def a_week_later(before: dict[str, Mishap], road: Road, random: Generator) -> dict[str, Mishap]:
    after = {}
    for asset in road.assets:
        mishap = before.get(asset.name)
        if mishap is None:
            mishap = _befalls(asset, road, random)
        elif mishap.state == State.NOT_YET_INSTALLED:
            mishap = mishap if random.random() < 0.5 else None
        elif asset.kind == "post" and mishap.state != State.REPLACED and random.random() < REPAIR_RATE:
            # By another make, and not quite in the old hole.
            sprite = posts.post(random, road.draw_design(random))
            along, across = random.uniform((-0.3, -0.1), (0.3, 0.1))
            panel = road.facing(sprite, asset.along_m + along, asset.across_m + across)
            mishap = Mishap(State.REPLACED, (panel,))
        if mishap:
            after[asset.name] = mishap
    return after


def _befalls(asset: Asset, road: Road, random: Generator) -> Mishap | None:
    if asset.kind != "post":
        return Mishap(State.REMOVED) if asset.kind == "sign" and random.random() < SIGN_LOSS_RATE else None
    panel, fate = asset.panel, random.choice([*RATES, ""], p=[*RATES.values(), 1 - sum(RATES.values())])
    if fate == State.LEANING:
        angle, towards = np.radians(random.uniform(*LEAN_DEG)), random.uniform(0, 2 * np.pi)
        up = np.sin(angle) * np.sin(towards), np.sin(angle) * np.cos(towards), np.cos(angle)
        return Mishap(State.LEANING, (replace(panel, up=up),))
    if fate == State.SNAPPED:
        stump = posts.stump(random, panel.sprite, random.uniform(*STUMP_SHARE))
        return Mishap(State.SNAPPED, (replace(panel, sprite=stump),))
    if fate == State.OVERGROWN:
        bush = replace(plants.bush(random), width_m=random.uniform(1.5, 2), height_m=panel.sprite.height_m + 0.45)
        return Mishap(State.OVERGROWN, (panel, road.facing(bush, asset.along_m - 0.4, asset.across_m)))
    return Mishap(State.REMOVED) if fate else None
