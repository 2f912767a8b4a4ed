"""Digesting on the workers of a Dask cluster. They read the footage; only the caller writes."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version

from distributed import Client, KilledWorker

from wayside.core.digest import Digest
from wayside.core.errors import InputError
from wayside.jobs.workers import one_blas_thread
from wayside.mapping.digest import Order, map_stretch
from wayside.models.weight_files import hash_weights, resolve_weights_path
from wayside.segmentation.network import Network

CONNECT_S, FIRST_WORKER_S = 10, 60
_network = lru_cache(1)(Network)


def _digest_on_worker(order: Order, release: str, weights: str) -> Digest:
    """A worker that would digest differently must not store its result under the caller's key."""
    needed = *order.drive.footage.files, resolve_weights_path(order.settings.weights), order.taught
    if absent := [path for path in needed if path and not path.exists()]:
        raise InputError(absent[0], "cannot be seen by a worker", "Mount it at the same path on every machine.")
    if (release, weights) != (version("wayside"), hash_weights(order.settings.weights)):
        raise InputError(
            "--cluster", "has a worker with another release of wayside, or other weights", f"Install {release} on all."
        )
    with one_blas_thread():
        return map_stretch(order, _network(*order.network), lambda _: None)


class _Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address, self._executor = client, address, client.get_executor(pure=False)

    def capacity(self) -> int:
        return sum(self._client.nthreads().values()) + 1

    def prepare(self, order: Order) -> None:
        """The workers load their networks themselves."""

    def start(self, order: Order) -> Future[Digest]:
        return self._executor.submit(_digest_on_worker, order, version("wayside"), hash_weights(order.settings.weights))

    def frames_read(self, order: Order) -> int:
        return 0

    def result(self, future: Future[Digest]) -> Digest:
        try:
            return future.result()
        except (KilledWorker, CancelledError) as error:
            raise _lost(self._address, error) from error


def _lost(address: str, error: BaseException) -> InputError:
    cause = f"did not finish the work ({type(error).__name__})"
    return InputError(
        address, cause, "Check the scheduler and the workers' memory. The same command goes on from here."
    )


@contextmanager
def cluster_at(address: str) -> Iterator[_Cluster]:
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            address, "is not the address of a running scheduler", "Give the one that `dask scheduler` prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError as error:
            raise InputError(
                address, "has no workers", f"Start one with: dask worker {address} --nthreads 1"
            ) from error
        try:
            yield _Cluster(client, address)
        except OSError as error:
            raise _lost(address, error) from error
