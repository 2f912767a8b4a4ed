"""Which of a dashcam's clips look forwards. Only their names and folders tell."""

import re
from collections.abc import Sequence
from pathlib import Path

OTHER_WORDS = "REAR|BACK|CABIN|INSIDE|INTERIOR|INNER|REPEATER|PILLAR|TELE|LEFT|RIGHT"
FRONT_FOLDER, OTHER_FOLDER = r"FRONT\w*|(\w+_)?F|CAM_?1|CH_?1", rf"({OTHER_WORDS})\w*|(\w+_)?[RIB]|CAM_?[2-4]|CH_?[2-4]"
# In a dated name: a word, a numbered camera, or a last letter between the clip's kind and its quality.
DATED = r"(?=(?:\D*\d){8})"
FRONT = rf"{DATED}.*((?<![A-Z])(FRONT|(CAM|CH)0?1)(?![A-Z\d]).*|(?<![A-Z])[A-Z]?F[HLS]?|_A|\dA)"
OTHER = rf"{DATED}.*((?<![A-Z])({OTHER_WORDS}|(CAM|CH)0?[2-4])(?![A-Z\d]).*|(?<![A-Z])[A-Z]?[RIBOT][HLS]?|[_\d][CL])"
# A clip is also passed over if its twin is there. With a time of day in the name, a plain name is the front's.
TWINS = (
    (r"(.*\d[-_]?)[RIB]", r"\1F"),
    (r"(.*)(?:REAR|CABIN|INTERIOR)(.*)", r"\1FRONT\2"),
    (r"(MOV|FILE|VID|REC)B(.*\d)", r"\1A\2"),
    (rf"((?=(?:\D*\d){{12}}).*\d)[-_]?(?:[ABRI]|{OTHER_WORDS})", r"\1"),
)
# Names in which the letter of the view is not last. A last A, B or C is itself the view.
INNER_VIEWS = (
    r"(?P<head>.*)[-_](?P<view>[FRIB])[-_][D-Z](?P<tail>)",
    r"(?P<head>(?:\D*\d){12}.*)[-_](?P<view>[FRIB])(?P<tail>[-_].*(?<![-_][ABC]))",
    r"(?P<head>)(?P<view>[FRIB])[-_](?P<tail>\d{4}(?:\D*\d){8}.*(?<![-_\d][ABCFRI]))",
)


def move_view_to_end(stem: str) -> str:
    """Return `stem` with the letter of its view last, if it is as in `..._F_N`, `..._F_0001` or `F_...`."""
    matches = (re.fullmatch(pattern, stem, re.I) for pattern in INNER_VIEWS)
    return next((match.expand(r"\g<head>\g<tail>_\g<view>") for match in matches if match), stem)


def looking_forwards(clips: Sequence[Path]) -> list[Path]:
    """No clip is taken for another view unless the front's are there too."""
    names = {clip: move_view_to_end(clip.stem).upper() for clip in clips}
    stems, folders = set(names.values()), {clip.parent for clip in clips}
    beside_a_front = {folder.parent for folder in folders if re.fullmatch(FRONT_FOLDER, folder.name.upper())}

    def is_named_after_another(clip: Path) -> bool:
        stem, folder = names[clip], clip.parent.name.upper()
        twins = (match.expand(twin) for pattern, twin in TWINS if (match := re.fullmatch(pattern, stem)))
        is_in_its_folder = clip.parent.parent in beside_a_front and re.fullmatch(OTHER_FOLDER, folder)
        return bool(is_in_its_folder or (folder in ("REAR", "CABIN") and len(folders) > 1) or stems.intersection(twins))

    kept = [clip for clip in clips if not is_named_after_another(clip)] or list(clips)
    fronts = {clip for clip in kept if re.fullmatch(FRONT, names[clip])}
    return [clip for clip in kept if not fronts or clip in fronts or not re.fullmatch(OTHER, names[clip])]
