"""Running stage 1, several stretches at a time, skipping what has been done before."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from wayside.core.digest import Digest
from wayside.core.errors import FootageError
from wayside.core.extras import require_extras
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inputs.fingerprints import laser_fingerprint
from wayside.inputs.footage import Drive
from wayside.jobs.dispatch import Dispatch
from wayside.jobs.forecast import Forecast
from wayside.jobs.workers import hire
from wayside.mapping.digest import Order, digest_key
from wayside.mapping.motion_check import get_motion_error
from wayside.mapping.off_route import Corridor
from wayside.mapping.store import DigestStore
from wayside.mapping.stretches import cut
from wayside.registration.sequence import PlaceModel
from wayside.segmentation.network import Network

FEWEST_KEYFRAMES = 4


def place_model(settings: Settings) -> PlaceModel:
    if not settings.matcher:
        return PlaceModel()
    require_extras("--matcher", "torch")
    from wayside.registration.retrieval.matchers import describe_keyframes, load_matcher

    matcher = load_matcher(settings.matcher)
    return PlaceModel(lambda digest: describe_keyframes(matcher, digest.keyframes))


@dataclass(frozen=True)
class Mapper:
    store: DigestStore
    settings: Settings
    progress: Progress
    network: Network | None = None
    taught: Path | None = None

    def plan(self, drive: Drive, content: str, corridor: Corridor | None = None) -> list[list[Order]]:
        """The orders for each pass. `content` is the drive's fingerprint."""
        content += laser_fingerprint(drive)
        options = self.settings, self.taught
        return [
            [Order(digest_key(content, drive, each, *options), drive, each, *options) for each in stretches]
            for stretches in cut(drive, corridor)
        ]

    @contextmanager
    def mapping(self, orders: Iterable[Order]) -> Iterator[Callable[[Drive], FootageError | None]]:
        """Store the missing digests. The yielded function waits for a drive's, and returns its error, if any."""
        orders = list(orders)

        def check_motion(drive: Drive) -> FootageError | None:
            checks = [self.store.digest(order.key).motion_check for order in orders if order.drive is drive]
            return get_motion_error(drive.path, checks)

        with self._dispatch_orders(orders) as wait_for:
            yield lambda drive: wait_for(drive) or check_motion(drive)

    @contextmanager
    def _dispatch_orders(self, orders: Sequence[Order]) -> Iterator[Callable[[Drive], FootageError | None]]:
        if not (undone := [order for order in orders if not self.store.holds(order.key)]):
            yield lambda _: None
            return
        forecast = Forecast(undone, self.store.folder, self.progress)
        with (
            hire(self.settings, self.network) as workers,
            (dispatch := Dispatch(undone, self.store, workers, forecast)).running(),
        ):
            yield dispatch.wait_for

    def map(self, orders: Sequence[Order]) -> None:
        """All of them, or else it raises the first drive's error."""
        with self._dispatch_orders(orders) as wait_for:
            if error := next(filter(None, map(wait_for, (order.drive for order in orders))), None):
                raise error

    def usable(self, plan: list[list[Order]]) -> list[list[str]]:
        """The keys of each pass's digests. Those in which the camera stood are deleted.

        One in which it was blind stays if GPS tells where that was, so that its assets are known to be unseen.
        """
        sighted = any(len(self.store.digest(order.key).scene.landmarks) for order in chain(*plan))
        for order in chain(*plan):
            scene = (digest := self.store.digest(order.key)).scene
            if len(scene.centres) < FEWEST_KEYFRAMES or not (len(scene.landmarks) or (sighted and digest.origin)):
                self.store.path(order.key).unlink()
        return [keys for run in plan if (keys := [order.key for order in run if self.store.path(order.key).exists()])]

    def digests_of(self, drive: Drive, content: str) -> list[Digest]:
        self.map(list(chain(*(plan := self.plan(drive, content)))))
        return [self.store.digest(key) for key in chain(*self.usable(plan))]
