"""Pairing the frames of two drives."""

from dataclasses import replace
from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from wayside.core.digest import Digest
from wayside.core.progress import Progress, counted, silent
from wayside.core.settings import Method, Settings
from wayside.inputs.footage import Drive
from wayside.inputs.opening import open_drive
from wayside.jobs.mapper import Mapper, place_model
from wayside.jobs.retrieve import retrieve
from wayside.mapping.store import DigestStore
from wayside.registration.frames import FrameMatch, match_frames
from wayside.registration.register import allowed_by_gps
from wayside.registration.registrar import Registrar
from wayside.registration.retrieval.methods import retriever
from wayside.registration.sequence import stretch_descriptor
from wayside.segmentation.network import Network

SHORTLIST = 3


def align(
    reference: str | PathLike[str],
    other: str | PathLike[str],
    *,
    method: Method | str = Method.GEOMETRIC,
    settings: Settings | None = None,
    progress: Progress = silent,
) -> list[FrameMatch]:
    """For each frame of `other`, the frame of `reference` taken at the same place along the road, if there is one."""
    settings = settings or Settings()
    first, second = (open_drive(Path(path), replace(settings, laser=False)) for path in (reference, other))
    if Method(method) != Method.GEOMETRIC:
        return retrieve(
            first,
            second,
            retriever(Method(method), settings.matcher),
            Network(settings.weights, settings.device),
            progress,
        )
    with TemporaryDirectory(prefix="wayside-") as scratch:
        return Aligner(Path(scratch), settings, progress).align(first, second)


class Aligner:
    """Aligns any drive to any other, and reads each once."""

    def __init__(self, scratch: Path, settings: Settings, progress: Progress, network: Network | None = None) -> None:
        self.registrar, self.progress = Registrar(place_model(settings)), progress
        mapper, numbers = Mapper(DigestStore(scratch), settings, progress, network), count()
        self._digests = cache(lambda drive: mapper.digests_of(drive, f"drive {next(numbers)}"))
        self._descriptor = cache(lambda digest: stretch_descriptor(digest.keyframes))

    def align(self, reference: Drive, other: Drive) -> list[FrameMatch]:
        references, matches = self._digests(reference), list(map(FrameMatch, range(len(other.footage.time_s))))
        reached: list[Digest] = []
        for digest in counted(self._digests(other), f"Aligning {other.name}", self.progress):
            tried, reached = self._candidates(references, digest, reached), []
            for candidate in tried:
                found = match_frames(candidate, digest, self.registrar)
                reached += [candidate] if found else []
                for match in found:
                    matches[match.frame] = max(matches[match.frame], match, key=lambda each: each.score)
        return matches

    def _candidates(self, references: list[Digest], digest: Digest, reached: list[Digest]) -> list[Digest]:
        """A few stretches of the reference, however long it is: by GPS, else by looks and by the last match."""
        near = [each for each in references if allowed_by_gps(each, digest).any()]
        if len(near) <= SHORTLIST or all(each.origin for each in (digest, *near)):
            return near
        onward = references[references.index(reached[-1]) :][:2] if reached else ()
        alike = sorted(near, key=lambda each: -float(self._descriptor(each) @ self._descriptor(digest)))[:SHORTLIST]
        return [each for each in near if each in (*onward, *alike)]
