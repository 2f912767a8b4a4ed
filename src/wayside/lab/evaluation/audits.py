"""`evaluate audit`: simulated roads, judged by wayside and by two baselines."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from wayside.core.findings import Pass
from wayside.core.progress import Progress
from wayside.core.settings import Settings
from wayside.inputs.fingerprints import fingerprint
from wayside.inputs.opening import open_drive
from wayside.inventory.opening import DATABASE
from wayside.jobs.audit import audit
from wayside.jobs.mapper import Mapper
from wayside.lab.evaluation import baselines
from wayside.lab.evaluation.verdicts import Score, pooled, read_truth, score_simulated, with_rules
from wayside.mapping.store import DigestStore

BASELINES = {"gps-alone": baselines.by_gps_alone, "one-best-frame": baselines.by_one_best_frame}


def evaluate(roads: Sequence[Path], folder: Path, settings: Settings, progress: Progress) -> dict[str, Score]:
    """By method, over all the roads. Surveys and digests are left in `folder`, so a second run maps nothing."""
    drives = {road: [road / row["drive"] for row in read_truth(road / "truth" / "drives.csv")] for road in roads}
    scores = defaultdict(list)
    for number, (road, stems) in enumerate(drives.items(), 1):
        survey = folder / f"{number}-{road.resolve().name}"
        paths = [stem if stem.is_dir() else stem.with_suffix(".mp4") for stem in stems]
        # The baselines need every digest, and an audit frees the old ones. So it is given copies.
        opened = [open_drive(path, settings) for path in paths]
        mapper = Mapper(DigestStore(survey.with_name(f"{survey.name}-digests")), settings, progress)
        plans = [mapper.plan(drive, fingerprint(drive).whole) for drive in opened]
        mapper.map([order for plan in plans for run in plan for order in run])
        if not (survey / DATABASE).exists():
            shutil.copytree(mapper.store.folder, survey / "digests", dirs_exist_ok=True)
        result = audit(paths, survey, settings=settings, progress=progress)
        if result.left_out:
            raise result.left_out[0]
        scores["wayside"].append(
            with_rules(score_simulated(result.assets, result.observations, road / "truth"), survey)
        )
        passes = [
            Pass(drive.name, number, drive.recorded, tuple(keys))
            for drive, plan in zip(opened, plans, strict=True)
            for number, keys in enumerate(mapper.usable(plan), 1)
        ]
        for name, baseline in BASELINES.items():
            scores[name].append(score_simulated(*baseline(passes, mapper.store), road / "truth"))
    return {method: pooled(each) for method, each in scores.items()}
