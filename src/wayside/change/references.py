"""Which of an asset's sightings a pass is compared with. It goes by their dates, not by the order of their arrival."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from wayside.change.evidence import Visit
from wayside.change.history import decide_history
from wayside.change.thresholds import Thresholds
from wayside.core.digest import Digest, Sighting
from wayside.core.findings import HARMED
from wayside.registration.transfer import Transferred

RECENT = 5  # Sound sightings, whose median is the asset's usual height.


@dataclass(frozen=True, eq=False)
class Reference:
    visit: Visit
    is_sound: bool
    digest: Digest
    sighting: Sighting


@dataclass(frozen=True)
class Expected:
    """An asset as one stretch should see it."""

    asset: int
    reference: Reference
    place: Transferred
    is_later: bool  # Than the reference's pass.
    alternatives: tuple[Reference, ...] = ()  # For the reverse check: from every day that has its frames.


def by_preference(visits: Sequence[Visit], drive: int, pass_number: int, limits: Thresholds) -> dict[int, bool]:
    """The stretches whose sightings that pass is to be compared with, best first, and whether each is sound.

    A sound one is from an earlier pass, is not harmed, and is of the usual height. As seasons go, the latest leads.
    """
    target = drive, pass_number
    earlier = decide_history([visit for visit in visits if visit[:2] < target], limits)
    sound = {
        visit.stretch: each
        for visit, said in earlier
        if (each := visit.evidence.sighted) and said.condition not in HARMED
    }
    heights = [each.height_m for each in sound.values() if each.height_m and each.strength >= limits.firm_strength]
    # Of two that differ the first is believed, so that neither a stump nor a slip becomes the measure.
    usual_m = median((heights[:-1] if len(heights) in (2, 4) else heights)[-RECENT:] or [0])

    def preference(visit: Visit) -> tuple[bool, int, tuple[int, int], bool]:
        sighted, spot, when = visit.evidence.sighted, visit.evidence.spot, visit[:2]
        assert sighted
        odd = (
            0 < usual_m < limits.short_pole_m and abs((sighted.height_m or usual_m) / usual_m - 1) > limits.usual_height
        )
        group = 3 if visit.stretch in sound and not odd else 2 if when < target else int(when == target)
        nearness = when if group else (-visit.drive, -visit.pass_number)
        return sighted.strength >= limits.firm_strength, group, nearness, not (spot and spot.past_the_end)

    sightings = [visit for visit in visits if visit.evidence.sighted and visit.evidence.sighted.number is not None]
    ranked = sorted(((preference(visit), visit.stretch) for visit in sightings), reverse=True)
    firm = [each for each in ranked if each[0][0]]  # A faint one serves only where there is no other.
    return {stretch: key[1] == 3 for key, stretch in firm or ranked}
