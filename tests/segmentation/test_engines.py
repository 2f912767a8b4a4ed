import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

import wayside
from wayside import Device, Label
from wayside.lab.simulation.day import CAMERA, plan_days
from wayside.lab.simulation.render import Renderer
from wayside.lab.simulation.road import Road
from wayside.mapping.lookahead import looking_ahead
from wayside.mapping.sampling import plan
from wayside.models import hub
from wayside.models.gpu_fallback import GpuWithFallback
from wayside.segmentation import network
from wayside.segmentation.network import Network

NO_GPU = not torch.cuda.is_available()


@pytest.fixture(scope="module")
def pictures():
    road = Road(3, 110)
    renderer = Renderer(road, plan_days(road, 2)[1])
    return [cv2.resize(renderer.shoot(time).picture, (1152, 648), interpolation=cv2.INTER_AREA) for time in (1, 2)]


@pytest.mark.parametrize(
    "device", [Device.CPU, pytest.param(Device.CUDA, marks=pytest.mark.skipif(NO_GPU, reason="no GPU"))]
)
def test_each_path_agrees_with_the_reference(pictures, device):
    batches = (Network(device=each).segment_all(pictures) for each in (device, Device.REFERENCE))
    for segmentation, reference in zip(*batches, strict=True):
        actual, expected = segmentation.labels(), reference.labels()
        is_asset = (actual >= Label.POLE) | (expected >= Label.POLE)
        assert is_asset.sum() > 100 and (actual == expected)[is_asset].mean() >= 0.99
        assert (actual == expected).mean() > 0.999
        assert (segmentation.features * reference.features).sum(-1).min() > 0.999


@pytest.mark.parametrize("size", [(1152, 648), (64, 64), (1576, 472), (384, 656)])
def test_backends_agree_at_any_aspect_ratio(pictures, size):
    image = cv2.resize(pictures[0], size)
    actual, expected = (Network(device=device).segment(image) for device in (Device.CPU, Device.REFERENCE))
    assert actual.probabilities.shape == (size[1] // 2, size[0] // 2, 8)
    np.testing.assert_allclose(actual.probabilities, expected.probabilities, atol=2e-3)
    np.testing.assert_allclose(actual.features, expected.features, atol=2e-3)


@pytest.mark.skipif(not NO_GPU, reason="has a GPU")
def test_asking_for_a_gpu_that_is_not_there():
    with pytest.raises(wayside.InputError, match="finds no GPU"):
        Network(device=Device.CUDA)


@pytest.mark.parametrize("fault", [None, "start", "first batch", "later batch", "labels", "nan"])
def test_a_gpu_that_fails_or_disagrees_gives_way_to_the_processor(caplog, fault):
    tokens, probabilities = np.random.default_rng(0).random((2, 4, 4, 8))
    calls = []

    def gpu(pictures):
        calls.append(len(pictures))
        if (fault, len(calls)) in (("first batch", 1), ("later batch", 3)):
            raise RuntimeError("CUDA out of memory")
        wrong = {"labels": (tokens, -probabilities), "nan": (tokens * np.nan, probabilities)}
        return [(*wrong.get(fault, (tokens, probabilities)), "gpu")] * len(pictures)

    def start():
        if fault == "start":
            raise OSError("The driver is too old")
        return gpu

    def processor(pictures):
        return [(tokens, probabilities, "processor")] * len(pictures)

    gpu.batch_size, processor.batch_size = 8, 1
    engine = GpuWithFallback(start, processor)
    used = [engine([None] * 8)[-1][-1] for _ in range(3)]
    assert used == {None: ["gpu"] * 3, "later batch": ["gpu", "processor", "processor"]}.get(fault, ["processor"] * 3)
    assert len(caplog.records) == (fault is not None) and calls[:1] == [1] * (fault != "start")


@pytest.mark.skipif(not NO_GPU, reason="has a GPU")
def test_a_driver_without_a_usable_gpu_does_not_end_an_audit(pictures, monkeypatch, caplog):
    monkeypatch.setattr(network, "has_nvidia_driver", lambda: True)
    assert Network().segment(pictures[0]).labels().any() and "torch finds no GPU" in caplog.text


def test_model_directory_without_weights_is_named(tmp_path):
    with pytest.raises(wayside.InputError, match=r"model\.safetensors"):
        hub.model_folder(str(tmp_path), "give that directory")


def test_the_hub_is_given_no_wait_that_overflows(monkeypatch):
    waits = []
    monkeypatch.setattr(hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(hub, "snapshot_download", lambda *_, **__: waits.append(hub.constants.HF_HUB_ETAG_TIMEOUT))
    with pytest.raises(wayside.InputError, match="could not be downloaded"):
        hub.model_folder("some/model", "give that folder instead")
    assert 1000 * max(waits) < 2**31


def test_taught_head_does_not_change_people_and_vehicles():
    usual, taught = np.random.default_rng(0).dirichlet(np.full(8, 0.3), (2, 50))
    merged = network.merge_taught_classes(usual, taught)
    assert merged.sum(1) == pytest.approx(1) and (merged[:, 4:6] == usual[:, 4:6]).all()
    assert merged[:, 6:] == pytest.approx(taught[:, 6:] * (1 - usual[:, 4:6].sum(1, keepdims=True)))


def test_help_and_an_audit_on_the_processor_load_no_torch_or_hub_client_and_send_no_telemetry():
    script = """import os, sys, numpy, wayside.cli.main, wayside.jobs.audit, wayside.segmentation.network as network
wayside.cli.main.app(["--help"], standalone_mode=False)
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
network.Network(device="cpu").segment(numpy.zeros((64, 96, 3), "uint8"))
assert not {"torch", "huggingface_hub"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("batch", [1, 8])
def test_planned_frames_reach_the_network_in_full_batches_and_come_back_in_order(batch):
    sent = []
    engine = SimpleNamespace(
        backend=SimpleNamespace(batch_size=batch),
        lanes=1,
        segment=str,
        segment_all=lambda each: sent.append(each) or each,
    )
    frames = [SimpleNamespace(index=index, picture=lambda _, index=index: index) for index in range(100)]
    looks = [each.segmentation() for each in looking_ahead(frames, range(0, 100, 3), CAMERA, engine)]
    assert looks == [str(index) if index % 3 else index for index in range(100)]
    assert {len(each) for each in sent[:-1]} == {batch}


def test_at_a_high_frame_rate_most_frames_are_skipped_but_none_without_gps():
    time_s = np.arange(600) / 60
    places = np.c_[0 * time_s, 25 * time_s]
    places[400:500] = np.nan
    views, followed = plan(places, time_s, 3)
    assert set(np.diff(sorted(view for view in views if view < 400))) == {7}
    assert set(range(400, 500)) <= followed and len(followed) < 100 + 500 / 3
