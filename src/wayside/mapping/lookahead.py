"""Keeping the network busy while frames are decoded and corners followed."""

from collections import deque
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from wayside.core.arrays import Image
from wayside.core.camera import Camera
from wayside.inputs.footage import Frame
from wayside.mapping.levelling import levelled
from wayside.segmentation.network import Network, Segmentation

MOST_FRAMES_PER_KEYFRAME = 6  # Bounds the memory while the car stands.


@dataclass
class Pending:
    frame: Frame
    picture: Image
    network: Network
    batch: tuple[Future[list[Segmentation]], int] | None = None

    def segmentation(self) -> Segmentation:
        return self.batch[0].result()[self.batch[1]] if self.batch else self.network.segment(self.picture)


def looking_ahead(
    frames: Iterable[Frame], planned: Container[int], camera: Camera, network: Network
) -> Iterator[Pending]:
    """The frames in order. Those `planned` are with the network by the time they are given."""
    waiting: deque[Pending] = deque()
    unsent: list[Pending] = []
    batch = network.backend.batch_size
    ahead = 2 * max(batch, network.lanes)
    with ThreadPoolExecutor(network.lanes) as pool:

        def send() -> None:
            future = pool.submit(network.segment_all, [each.picture for each in unsent])
            for at, each in enumerate(unsent):
                each.batch = future, at
            unsent.clear()

        def oldest() -> Pending:
            if unsent and unsent[0] is waiting[0]:
                send()
            return waiting.popleft()

        for frame in frames:
            waiting.append(Pending(frame, levelled(frame.picture((camera.width, camera.height)), camera), network))
            unsent += [waiting[-1]] if frame.index in planned else []
            if len(unsent) == batch:
                send()
            while waiting and (
                len(waiting) > ahead * MOST_FRAMES_PER_KEYFRAME
                or waiting[0].frame.index not in planned
                or sum(each.batch is not None for each in waiting) > ahead
            ):
                yield oldest()
        while waiting:
            yield oldest()
