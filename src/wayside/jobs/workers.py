"""Where stretches are digested: in threads of this process, or on a cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from threading import Semaphore
from typing import Protocol

from threadpoolctl import threadpool_limits

from wayside.core.cores import cores, lanes
from wayside.core.digest import Digest
from wayside.core.extras import require_extras
from wayside.core.settings import Settings
from wayside.mapping.digest import Order, map_stretch
from wayside.segmentation.network import Network

MOST_THREADS = 4  # Beyond that they wait for the interpreter's lock, and each holds some hundreds of MB.


class Workers(Protocol):
    def capacity(self) -> int:
        """How many stretches to have under way."""

    def prepare(self, order: Order) -> None:
        """Loads what it will need."""

    def start(self, order: Order) -> Future[Digest]: ...

    def frames_read(self, order: Order) -> int: ...

    def result(self, future: Future[Digest]) -> Digest: ...


def one_blas_thread() -> AbstractContextManager[object]:
    """The matrices are small. More threads only spin on cores that the network needs, and change last digits."""
    return threadpool_limits(1, "blas")


def hire(settings: Settings, network: Network | None) -> AbstractContextManager[Workers]:
    if not settings.cluster:
        return _threads(network)
    require_extras("--cluster", "cluster")
    from wayside.jobs.cluster import cluster_at

    return cluster_at(settings.cluster)


class _Threads:
    def __init__(self, network: Network | None) -> None:
        self._count = min(cores() + (cores() > 1), MOST_THREADS)
        # Reading fills the cores, and the geometry that follows it only one, so the stretches are staggered.
        self._turn = Semaphore(max(self._count // 2, 1))
        self.pool, self.dismissed = ThreadPoolExecutor(self._count), False
        self._read: dict[str, int] = {}
        self._network = cache(lambda weights, device, taught: network or Network(weights, device, taught, lanes()))

    def capacity(self) -> int:
        return self._count

    def prepare(self, order: Order) -> None:
        self._network(*order.network)

    def start(self, order: Order) -> Future[Digest]:
        def on_frame(frame: int) -> None:
            if self.dismissed:
                raise CancelledError
            self._read[order.key] = frame - order.stretch.lead_in

        return self.pool.submit(map_stretch, order, self._network(*order.network), on_frame, self._turn)

    def frames_read(self, order: Order) -> int:
        return self._read.get(order.key, 0)

    def result(self, future: Future[Digest]) -> Digest:
        return future.result()


@contextmanager
def _threads(network: Network | None) -> Iterator[Workers]:
    threads = _Threads(network)
    with one_blas_thread(), threads.pool:
        try:
            yield threads
        finally:
            threads.dismissed = True  # So that Ctrl+C need not wait for the ends of the stretches.
