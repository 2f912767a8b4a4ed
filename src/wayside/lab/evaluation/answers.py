"""Each matching method as one function, which finds a frame of one drive in another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from wayside.core.arrays import Array
from wayside.core.progress import Progress
from wayside.core.settings import Method, Settings
from wayside.inputs.footage import Drive
from wayside.jobs.align import Aligner
from wayside.registration.retrieval.methods import Retriever, retriever
from wayside.segmentation.network import Network

Answer = Callable[[int, int, int, Array], int]
"""Given a day, one of its frames, another day, and that day's frames to choose from: the one chosen, or -1."""


@contextmanager
def answering(
    drives: Sequence[Drive], method: Method, matcher: str | None, network: Network, progress: Progress
) -> Iterator[Answer]:
    """Its model is loaded at once, and each drive is read when it is first asked about."""
    if method != Method.GEOMETRIC:
        yield _retrieving(drives, retriever(method, matcher), network, progress)
        return
    with TemporaryDirectory(prefix="wayside-") as scratch:
        yield aligning(drives, Aligner(Path(scratch), Settings(matcher=matcher), progress, network))


def _retrieving(drives: Sequence[Drive], model: Retriever, network: Network, progress: Progress) -> Answer:
    @cache
    def described(day: int) -> dict[int, Array]:
        drive, descriptors = drives[day], {}
        for frame, picture in model.band.pictures(drive.footage, network):
            progress(f"Describing {drive.name}", frame + 1, len(drive.footage.time_s))
            descriptors[frame] = model.describe(picture)
        return descriptors

    def answer(day: int, frame: int, other: int, candidates: Array) -> int:
        decoded = [each for each in candidates.tolist() if each in described(other)]
        if frame not in described(day) or not decoded:
            return -1
        return int(decoded[model.likeness(described(day)[frame], [described(other)[at] for at in decoded]).argmax()])

    return answer


def aligning(drives: Sequence[Drive], aligner: Aligner) -> Answer:
    matches = cache(lambda day, other: aligner.align(drives[other], drives[day]))

    def answer(day: int, frame: int, other: int, candidates: Array) -> int:
        given = matches(day, other)[frame].reference_frame
        return -1 if given is None else given

    return answer
