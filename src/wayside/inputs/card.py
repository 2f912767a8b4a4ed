"""What a memory card, or any folder of clips, holds."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from natsort import natsorted

from wayside.inputs import video
from wayside.inputs.footage import printable
from wayside.inputs.photos import files_in
from wayside.inputs.views import looking_forwards

COMPANIONS = {".lrv", ".lrf", ".thm"}  # Proxies and thumbnails.
NO_FOOTAGE = {"sub", "thmbnl", "proxy", "proxies", "misc", "truth", "system volume information", "$recycle.bin"}
# A clip that is passed over if its twin is there: GoPro's proxy, and a dashcam's.
TWINS = ((r"GL(\d{6})", r"GX\1"), (r"GL(\d{6})", r"GH\1"), (r"(\d.*_)[FR][LH]", r"\1FH"))
OF_A_SURVEY = {"evidence", "proof", "whole"}  # Its own pictures.
DEEPEST = 4
log = logging.getLogger("wayside")


def contents(folder: Path, is_drive: Callable[[Path], bool]) -> list[Path]:
    """The clips in a folder and below it; or, if there are none, the folders below it that are drives."""
    folders = list(_folders(folder, DEEPEST))
    clips = looking_forwards(every := [clip for each in folders for clip in _clips(each)])
    if others := sorted({*every} - {*clips}):
        log.info(
            "Passing over %d clips of a dashcam's other views, such as %s.", len(others), printable(others[0].name)
        )
    drives: list[Path] = []
    for each in folders if not clips else ():
        if not any(drive in each.parents for drive in drives) and is_drive(each):
            drives.append(each)
    return clips or drives


def _folders(folder: Path, depth: int) -> Iterator[Path]:
    yield folder
    for each in natsorted(folder.glob("[!.]*/")) if depth else ():
        readable = each.name.lower() not in NO_FOOTAGE and os.access(each, os.R_OK | os.X_OK)
        is_a_surveys = each.name in OF_A_SURVEY and (folder / "survey.sqlite").exists()
        if readable and not is_a_surveys and not (each / "survey.sqlite").exists():
            yield from _folders(each, depth - 1)


def _clips(folder: Path) -> list[Path]:
    clips = files_in(folder, video.SUFFIXES)
    stems = {clip.stem.upper() for clip in clips}

    def has_twin(stem: str) -> bool:
        twins = {match.expand(twin) for pattern, twin in TWINS if (match := re.fullmatch(pattern, stem))}
        return bool(stems & twins - {stem})

    return [clip for clip in clips if not has_twin(clip.stem.upper())]
