import shutil
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from samples import read_table

import wayside
from wayside.lab.recipes import PRESETS, Loss, Preset
from wayside.lab.training.losses import tuple_loss
from wayside.lab.training.matcher import train_matcher
from wayside.lab.training.tuples import Tuples
from wayside.registration.retrieval import matchers
from wayside.registration.retrieval.days import prepare
from wayside.registration.retrieval.matchers import load_matcher


@pytest.fixture(scope="module")
def days(street):
    return prepare(*street, vehicles="any")


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (Loss.CONTRASTIVE, (25 + 1 + 16 + 4 + 9) / 200 + 0.35**2 / 2),
        (Loss.WEAK, (1 + 0.8 * (4 + 9) + 0.05 * (16 + 25)) / 200 + 0.35**2 / 2),
        (Loss.TRIPLET, (0.1 + 0.01) / 2),
    ],
)
def test_losses_by_hand(loss, expected):
    positives, negatives = torch.tensor([[0.5], [0.1], [0.4], [0.2], [0.3]]), torch.tensor([[0.5], [0.9]])
    assert tuple_loss(loss, torch.zeros(1), positives, negatives, 0.85).item() == pytest.approx(expected)


def test_a_tuple_has_graded_positives_and_the_hardest_negatives(days):
    tuples, query = Tuples(days), 30  # The middle of frames 20 to 39.
    steps = np.concatenate(days.places)[:, 0] / 2
    positives = tuples.positives(query, np.random.default_rng(0))
    nearest, *near, first, last = steps[positives] - query
    assert min(positives) >= 60 and abs(nearest) <= 2 and all(2 < abs(each) <= 5 for each in near)
    assert (first, last) == (-10, 9)
    negatives = tuples.negatives(query, positives, np.c_[np.cos(steps / 50), np.sin(steps / 50)])
    assert len(set(negatives)) == 6 and set(steps[negatives]) <= {18, 19, 40, 41}


def test_a_query_of_a_later_day_has_its_positives_on_the_other_days(days):
    tuples, query = Tuples(days, every_day=True), 60 + 26  # The second day's view of frame 30.
    assert query in tuples.queries and query not in Tuples(days).queries
    positives = [row for seed in range(9) for row in tuples.positives(query, np.random.default_rng(seed))]
    assert set(tuples.day_of[positives]) == {0, 2} and set(tuples.frame_of[positives]) <= set(range(20, 40))


@pytest.mark.parametrize("preset", [Preset.RESNET, Preset.PAPER])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_weights(days, tiny_resnet, tmp_path, preset):
    recipe = replace(PRESETS[preset], start=tiny_resnet, rate=1e-3, epochs=2, queries=8)
    train_matcher(days, tmp_path / "whole.safetensors", recipe)

    def stop_in_epoch_two(task, done, total):
        if task.startswith("Epoch 2") and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_matcher(days, tmp_path / "resumed.safetensors", recipe, stop_in_epoch_two)
    tasks = set()
    train_matcher(days, tmp_path / "resumed.safetensors", recipe, lambda task, *_: tasks.add(task))
    whole, resumed = (load_file(tmp_path / f"{name}.safetensors") for name in ("whole", "resumed"))
    assert "Epoch 1 of 2" not in tasks and not (tmp_path / "resumed.resume").exists()
    torch.testing.assert_close(resumed, whole)
    changed = {name for name, value in load_matcher(tiny_resnet).state_dict().items() if not value.equal(whole[name])}
    assert "pool.p" in changed and not any("running" in name for name in changed)
    assert any("embedder" in name for name in changed) == (preset == Preset.PAPER)


@pytest.mark.slow
def test_a_head_trained_by_command_serves_evaluate_and_audit(street, road, audited, tmp_path, monkeypatch, run):
    head, arguments = tmp_path / "head.safetensors", (*street[0], "--positions", street[1], "--vehicles", "any")
    assert run("train", "matcher", "-o", head, *arguments)[0] == 0
    assert run("evaluate", "matching", "-o", tmp_path, "--method", f"place-head={head}", *arguments)[0] == 0
    (row,) = read_table(tmp_path / "matching.csv")
    assert float(row["macc_5"]) > 0.9 and row["queries"] == "108" and (tmp_path / "matching.png").stat().st_size
    within_1 = {row["view"]: float(row["within_1"]) for row in read_table(tmp_path / "occlusion.csv")}
    assert within_1["clear"] > 0.8 and within_1["pasted"] <= within_1["clear"]

    (tmp_path / "survey").mkdir()
    shutil.copytree(audited.report.parent / "digests", tmp_path / "survey" / "digests")
    describe = Mock(wraps=matchers.describe_keyframes)
    monkeypatch.setattr(matchers, "describe_keyframes", describe)
    result = wayside.audit(road[0], tmp_path / "survey", settings=wayside.Settings(matcher=str(head)))
    assert [seen.verdict for seen in result.observations] == [seen.verdict for seen in audited.observations]
    assert describe.call_count == 2
