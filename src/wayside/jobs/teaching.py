"""The class head that a survey's corrections have taught, trained when they have changed."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from wayside.core.errors import InputError
from wayside.core.extras import install_line, is_installed
from wayside.core.keyframes import Keyframe
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inventory.amend import in_force
from wayside.inventory.corrections import Action, Lesson
from wayside.inventory.store import Survey
from wayside.models.weight_files import hash_weights, read_weights

FOLDER = "taught"
FEWEST_ASSETS, MOST_LESSONS, BACKGROUNDS = 3, 200, 60
log = logging.getLogger("wayside")


def get_taught_weights(survey: Survey, settings: Settings, progress: Progress) -> Path | None:
    if not settings.teach:
        return None
    standing = in_force(survey.corrections.all())
    # An added asset teaches unless it was rejected later, and a rejected one unless it was restored.
    lessons = [
        (name, each)
        for name, each in survey.corrections.lessons()
        if (Action.REJECT in standing[name]) == (each.kind is None)
    ]
    if len({name for name, _ in lessons}) < FEWEST_ASSETS:
        return None
    latest: list[Lesson] = [each for _, each in lessons[-MOST_LESSONS:]]
    content = hash_weights(settings.weights) + repr(
        [(hashlib.sha256(each.jpeg).digest(), each.box, each.kind) for each in latest]
    )
    path = (survey.folder / FOLDER / f"{hashlib.sha256(content.encode()).hexdigest()[:24]}.safetensors").absolute()
    if not path.exists():
        older = sorted(path.parent.glob("?" * 24 + ".safetensors"))
        if not is_installed("torch"):  # The week's audit must not wait for it.
            log.warning("The latest corrections teach nothing without torch. Install with: %s", install_line("torch"))
            return next((each for each in older if _is_usable(each)), None)
        from wayside.lab.teaching.tuning import tune

        tune(latest, _backgrounds(survey), settings.weights, path, progress)
        for each in older:
            each.unlink()
    return path


def _is_usable(path: Path) -> bool:
    """Return False for weights of an earlier release's architecture."""
    try:
        return bool(read_weights(path))
    except InputError:
        return False


def _backgrounds(survey: Survey) -> list[Keyframe]:
    random, held = np.random.default_rng(0), [each.id for each in survey.stretches.where("has_frames")]
    stretches = (survey.stretches.digest(each).keyframes for each in sorted(random.choice(held, BACKGROUNDS).tolist()))
    return [views[int(random.integers(len(views)))] for views in stretches if views]
