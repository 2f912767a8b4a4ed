"""Every matching method on real drives that none was trained on: occluded queries, other lanes and night.

Each trial's figures are kept in the work folder, and are not measured twice.
"""

import json
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wayside import Method
from wayside.core.arrays import Array
from wayside.core.progress import silent
from wayside.inputs.opening import open_drive
from wayside.lab.evaluation.answers import Answer, answering
from wayside.lab.evaluation.matching import score
from wayside.lab.evaluation.occlusion import Queries, tally
from wayside.lab.recipes import PRESETS, Loss, Preset
from wayside.lab.training.matcher import Street, encoded_frames, fit, untrained
from wayside.lab.training.tuples import Tuples
from wayside.registration.retrieval.days import Days, prepare
from wayside.registration.retrieval.embedder import Embedder
from wayside.segmentation.network import Network

TRAINING_STREETS = "ithaca-175", "paralane-20"
LOSSES, NOISES_M, SEEDS = (Loss.CONTRASTIVE, Loss.WEAK), (0, 5), (0, 1, 2)
DRIFT_M = 40
NEAR = {"lanes": 2.5, "night": 2}  # In metres, which is a frame of Ithaca's; and in frames.
RESNET = replace(PRESETS[Preset.RESNET], training_width=320)  # Ithaca's pictures are no wider.
RECIPES = {
    "head": PRESETS[Preset.HEAD],
    "imagenet": replace(RESNET, epochs=0),
    "last-stage": replace(RESNET, epochs=2, queries=200),  # Twelve of these take an hour as it is.
}


def street(folder: Path, vehicles: str = "any") -> Days:
    videos = sorted(each for each in folder.glob("*.mp4") if "edited" not in each.name)
    return prepare(videos, folder / "truth/poses.csv", vehicles)


def with_gps_noise(days: Days, spread_m: float, seed: int) -> Days:
    """Each day's positions drift slowly along the road, as a receiver's do."""
    random, places = np.random.default_rng(seed), []
    frames = DRIFT_M * len(days.along) / days.along[-1]
    for each in days.places:
        drift = gaussian_filter1d(random.standard_normal(len(each)), frames, mode="wrap")
        places.append(each + np.outer(drift * spread_m * (2 * np.pi**0.5 * frames) ** 0.5, (1, 0, 0)))
    return replace(days, places=places)


def share_near(days: Days, answer: Answer, limit: float) -> float:
    """Of the second drive's frames, those that find a frame of the first so near."""
    asked, everywhere = np.flatnonzero(days.nearest(1, 0) >= 0), np.arange(len(days.places[0]))
    given = np.array([answer(1, frame, 0, everywhere) for frame in asked.tolist()])
    apart = np.linalg.norm(days.places[0][given] - days.places[1][asked], axis=1)
    return float(np.mean((given >= 0) & (apart <= limit)))


def by_vectors(days: Days, model: Embedder, encoded: Array) -> Answer:
    vectors = np.split(model.vectors(encoded), np.cumsum([len(each) for each in days.places]))
    return lambda day, frame, other, among: int(among[(vectors[other][among] @ vectors[day][frame]).argmax()])


class Trials:
    def __init__(self, data: Path, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.data, self.work = data, work

    @cached_property
    def network(self) -> Network:
        return Network()

    @cached_property
    def days(self) -> Days:
        return street(self.data / "ithaca-600", "labels")

    @cached_property
    def queries(self) -> Queries:
        return Queries.of(self.days, self.network, silent)

    @cached_property
    def scored(self) -> dict[str, Days]:
        walks = [open_drive(self.data / "gardens-point" / name) for name in ("day_right", "night_right")]
        steps = np.outer(np.arange(len(walks[0].footage.time_s)), (1.0, 0, 0))
        night = Days(walks, [steps, steps], np.ones(len(steps), bool))
        return {"street": self.queries.days, "lanes": street(self.data / "paralane-34"), "night": night}

    def untrained(self, method: Method) -> list[dict]:
        if not (file := self.work / f"{method}.json").exists():
            with ExitStack() as stack:
                answers = {
                    name: stack.enter_context(answering(days.drives, method, None, self.network, silent))
                    for name, days in self.scored.items()
                }
                file.write_text(json.dumps(self._figures(answers)))
        return [json.loads(file.read_text())]

    def trained(self, name: str, seeds: tuple[int, ...] = SEEDS) -> dict[tuple[Loss, float], list[dict]]:
        """By loss and by the noise in the positions, with figures for each seed."""
        trials = product(seeds, NOISES_M, LOSSES) if RECIPES[name].epochs else [(0, 0, Loss.WEAK)]
        files = {trial: self.work / "{}-{}-{}m-{}.json".format(name, *trial) for trial in trials}
        if undone := {trial: file for trial, file in files.items() if not file.exists()}:
            self._train(name, undone)
        figures: dict[tuple[Loss, float], list[dict]] = {}
        for (_, noise_m, loss), file in files.items():
            figures.setdefault((loss, noise_m), []).append(json.loads(file.read_text()))
        return figures

    def _train(self, name: str, files: dict[tuple[int, float, Loss], Path]) -> None:
        streets, frozen = {each: street(self.data / each) for each in TRAINING_STREETS}, untrained(RECIPES[name])
        with ExitStack() as stack:
            # The frozen part is the same in every trial, so frames go through it once.
            sets = streets | self.scored
            encoded = {key: stack.enter_context(encoded_frames(days, frozen)) for key, days in sets.items()}
            for (seed, noise_m, loss), file in files.items():
                model = untrained(recipe := replace(RECIPES[name], loss=loss, seed=seed))
                noisy = {key: Tuples(with_gps_noise(days, noise_m, seed), True) for key, days in streets.items()}
                fit(model, [Street(tuples, encoded[key]) for key, tuples in noisy.items()], recipe, None, silent)
                answers = {key: by_vectors(days, model, encoded[key]) for key, days in sets.items()}
                own = score(streets[TRAINING_STREETS[0]], answers[TRAINING_STREETS[0]]).accuracy[60]
                file.write_text(json.dumps(self._figures(answers) | {"own_street": own}))

    def _figures(self, answers: dict[str, Answer]) -> dict:
        tallies = tally(self.queries, answers["street"])
        return {
            "macc": score(self.days, answers["street"]).accuracy[60],
            "tallies": {view: asdict(each) for view, each in tallies.items()},
            **{view: each.right / each.queries for view, each in tallies.items()},
            **{name: share_near(self.scored[name], answers[name], limit) for name, limit in NEAR.items()},
        }
