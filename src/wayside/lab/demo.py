"""The demo: a simulated road on three days, audited like any other footage."""

from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.progress import Progress
from wayside.jobs.audit import Audit, audit
from wayside.lab.evaluation.verdicts import Score, score_simulated
from wayside.lab.simulation.film import simulate

LENGTH_M = 150


def run_demo(survey: Path, progress: Progress) -> tuple[Audit, Score]:
    footage = survey / "simulated-drives"
    if survey.is_dir() and not footage.is_dir() and any(survey.iterdir()):
        raise InputError(survey, "holds something other than a demo", "Choose a new folder.")
    result = audit(simulate(footage, length_m=LENGTH_M, progress=progress), survey, progress=progress)
    return result, score_simulated(result.assets, result.observations, footage / "truth")
