"""Stage 4 for what an asset is: its type, a sign's name, and whether another sign has taken its place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import prod, sqrt

from wayside.change.evidence import Sighted
from wayside.change.thresholds import Thresholds
from wayside.core.labels import AssetType, Kind

UNLIKELY = 0.02  # The chance that is left to a look which a sighting does not list.


def type_of(sightings: Sequence[Sighted], kind: Kind, height_m: float | None, limits: Thresholds) -> AssetType | None:
    """Return the most probable type, if its probability reaches `limits.sure_type`."""
    probabilities = estimate_type_probabilities(sightings, kind, height_m, limits)
    best = max(probabilities, key=probabilities.__getitem__, default=None)
    return best if best and probabilities[best] >= limits.sure_type else None


def estimate_type_probabilities(
    sightings: Sequence[Sighted], kind: Kind, height_m: float | None, limits: Thresholds
) -> dict[AssetType, float]:
    """By its looks in all passes, among the types that its size and its load allow. Empty without any evidence."""
    looks = [each.looks for each in sightings if each.looks]
    if sum(each.get(AssetType.SIGNAL, 0) for each in looks) > len(sightings) / 2:
        return {AssetType.SIGNAL: 1}
    if kind == Kind.SIGN:
        return {AssetType.SIGN: 1}
    loaded = sum(each.carries_a_sign for each in sightings) >= len(sightings) / 3
    looks = looks[-limits.looks_counted :]
    scores = {
        # What misleads the classifier once tends to mislead it again, so passes count by the root of their number.
        each: prior * prod(own.get(each, UNLIKELY) ** (1 / sqrt(len(looks))) for own in looks)
        for each, prior in _priors(kind, height_m, limits, loaded=loaded).items()
    }
    total = sum(scores.values())
    return {each: score / total for each, score in scores.items()} if (looks or loaded) and total else {}


def _priors(kind: Kind, height_m: float | None, limits: Thresholds, *, loaded: bool) -> dict[AssetType, float]:
    if kind == Kind.POST and not loaded:
        return {AssetType.DELINEATOR: 1, AssetType.BOLLARD: 1, AssetType.OTHER: 1, AssetType.SIGN_POST: 0.1}
    is_short = height_m is not None and height_m < limits.short_pole_m
    is_tall = height_m is not None and height_m > limits.tall_pole_m
    # Leaves can hide all but the foot of a tall pole.
    lamp_or_mast = 0.1 if is_short else 1
    sign_post = (0.1 if is_tall else 1) * (5 if loaded else 1)
    tall = dict.fromkeys((AssetType.LAMP, AssetType.MAST), lamp_or_mast)
    return {AssetType.SIGN_POST: sign_post, AssetType.OTHER: 0.5 * is_short, **tall}


def replacements(sightings: Sequence[Sighted | None], limits: Thresholds) -> Iterator[int]:
    """The sightings that surely read another name than the sure one before, which they rule out."""
    known = None
    for at, each in enumerate(sightings):
        if each and (sure := [name for name, chance in each.names.items() if chance >= limits.certain_name]):
            if known and known not in each.names:
                yield at
            known = sure[0]


def name_of(sightings: Sequence[Sighted], limits: Thresholds) -> str | None:
    """By the passes since it was last replaced. Those that read nothing, as from behind, have no vote."""
    votes = Counter[str]()
    read = [each.names for each in sightings[max(replacements(sightings, limits), default=0) :] if each.names]
    for names in read:
        votes.update(names)
    for name, total in votes.most_common(1):
        if total >= limits.sure_name * votes.total() and max(each.get(name, 0) for each in read) >= limits.sure_name:
            return name
    return None
