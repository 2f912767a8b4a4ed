"""Stage 2: where one stretch should see what another has sighted."""

from functools import lru_cache

from wayside.core.arrays import Array
from wayside.core.digest import AssetShape, Digest
from wayside.registration.constellation import Constellation
from wayside.registration.register import StretchPair
from wayside.registration.sequence import PlaceModel
from wayside.registration.transfer import (
    Transferred,
    goes_the_same_way,
    is_registered,
    may_come_by,
    transfer,
    viewpoint,
)
from wayside.registration.transforms import UNREGISTERED, Registration


class Registrar:
    """Holds the work on the last few pairs of stretches, since one asset after another asks for the same."""

    def __init__(self, places: PlaceModel) -> None:
        self.descriptors = lru_cache(32)(places.describe)
        self._pair = lru_cache(16)(lambda first, then: StretchPair(first, then, self.likeness(first, then)))
        self._constellation = lru_cache(32)(Constellation)

    def likeness(self, reference: Digest, other: Digest) -> Array:
        """(other, reference): how alike each pair of their keyframes looks."""
        return self.descriptors(other) @ self.descriptors(reference).T

    def registration(self, earlier: Digest, later: Digest) -> Registration:
        """Over their whole length, from the earlier's scene into the later's."""
        return self._pair(earlier, later).whole()

    def transfer(
        self, shape: AssetShape, source: Digest, target: Digest, *, forwards: bool, anywhere: bool = True
    ) -> Transferred | None:
        """None if the target did not come by it. `forwards` is whether the source was recorded first.

        The pictures are fitted around the shape, and if that fails, `anywhere` along the stretches.
        """
        if not may_come_by(shape, source, target):
            return None
        same_way = goes_the_same_way(shape, source, target)
        if same_way and source.keyframes:
            return transfer(shape, source, target, self._registration_at(shape, source, target, forwards, anywhere))
        guess = transfer(shape, source, target, UNREGISTERED) if same_way else None
        if (guess or not same_way) and (matched := self._constellation(source, target).transfer(shape)):
            return Transferred(matched, 1, by_pictures=False, same_way=same_way)
        return guess

    def _registration_at(
        self, shape: AssetShape, source: Digest, target: Digest, forwards: bool, anywhere: bool
    ) -> Registration:
        """The later is always fitted to the earlier, so that the order of arrival does not matter."""
        along = viewpoint(shape, source)
        if forwards:
            near = (pair := self._pair(source, target)).around_reference(along)
            return near if not anywhere or is_registered(shape, source, near) else pair.whole()
        near = (pair := self._pair(target, source)).around_other(along).reversed()
        return near if not anywhere or is_registered(shape, source, near) else pair.whole().reversed()
