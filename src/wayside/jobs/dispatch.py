"""Handing stretches to the workers in the background, so that one drive is recorded while the next is read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

from wayside.core.cores import lanes
from wayside.core.digest import Digest
from wayside.core.errors import FootageError
from wayside.inputs.footage import Drive
from wayside.jobs.forecast import Forecast
from wayside.jobs.workers import Workers
from wayside.mapping.digest import Order
from wayside.mapping.lens import Lens, measure_lens
from wayside.mapping.store import DigestStore
from wayside.mapping.stretches import cut

REPORT_EVERY_S = 0.3


class Dispatch:
    """Its thread writes digests' files and nothing else. Only the caller's thread reports progress."""

    def __init__(self, orders: Sequence[Order], store: DigestStore, workers: Workers, forecast: Forecast) -> None:
        self._orders, self._store, self._workers, self._forecast = orders, store, workers, forecast
        self._left = Counter(order.drive for order in orders)
        self._outcomes: dict[Drive, Future[FootageError | None]] = {drive: Future() for drive in self._left}
        self._read_m, self._dismissed = 0.0, False

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(1) as thread:
            self._running = thread.submit(self._work_through)
            try:
                yield
            finally:
                self._dismissed = True

    def wait_for(self, drive: Drive) -> FootageError | None:
        """Until its digests are stored, or it proves unreadable."""
        if not (outcome := self._outcomes.get(drive)):
            return None
        awaited: list[Future[Any]] = [outcome, self._running]
        while not outcome.done():
            self._forecast.tell(self._read_m / 1000)
            if wait(awaited, REPORT_EVERY_S, FIRST_COMPLETED).done == {self._running}:
                self._running.result()
        if all(each.done() for each in self._outcomes.values()):
            self._forecast.tell(self._forecast.km)
        return outcome.result()

    def _work_through(self) -> None:
        done_m, waiting, workers = 0.0, list(self._orders[::-1]), self._workers
        running: dict[Future[Digest], Order] = {}
        with _lenses(self._orders) as lenses:
            workers.prepare(waiting[-1])
            while (waiting or running) and not self._dismissed:
                while waiting and len(running) < workers.capacity() and lenses[waiting[-1].drive].done():
                    with self._noting((order := waiting.pop()).drive):
                        if not self._outcomes[order.drive].done():
                            running[workers.start(replace(order, lens=lenses[order.drive].result()))] = order
                shares = ((each, workers.frames_read(each) / each.frames) for each in running.values())
                self._read_m = done_m + sum(each.stretch.length_m * share for each, share in shares)
                measuring = [lens for order in waiting[-1:] if not (lens := lenses[order.drive]).done()]
                awaited: list[Future[Any]] = [*running, *measuring]
                for future in running.keys() & wait(awaited, REPORT_EVERY_S, FIRST_COMPLETED).done:
                    done_m += (order := running.pop(future)).stretch.length_m
                    with self._noting(order.drive):
                        self._keep(workers.result(future), order.drive)

    def _keep(self, digest: Digest, drive: Drive) -> None:
        self._store.keep(digest)
        self._left[drive] -= 1
        if not self._left[drive]:
            self._outcomes[drive].set_result(None)

    @contextmanager
    def _noting(self, drive: Drive) -> Iterator[None]:
        try:
            yield
        except FootageError as error:
            if not self._outcomes[drive].done():
                self._outcomes[drive].set_result(error)


@contextmanager
def _lenses(orders: Sequence[Order]) -> Iterator[dict[Drive, Future[Lens]]]:
    """Each drive's is measured while the drives before it are read."""
    pool, drives = ThreadPoolExecutor(lanes()), {order.drive: order.settings for order in orders}
    try:
        yield {drive: pool.submit(measure_lens, drive, list(chain(*cut(drive))), drives[drive]) for drive in drives}
    finally:
        pool.shutdown(cancel_futures=True)
