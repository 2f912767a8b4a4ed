import os

import numpy as np
import pytest
import torch
from torch.nn import functional

import wayside
from wayside.core.labels import Label
from wayside.registration.retrieval.band import Band, horizon_of
from wayside.registration.retrieval.embedder import GeM
from wayside.registration.retrieval.matchers import load_matcher


@pytest.mark.parametrize(("method", "share"), [("sift", 0.9), ("hessian-sift", 0.9), ("resnet-gem", 0.25)])
def test_each_method_finds_the_same_place_on_a_darker_day(street, monkeypatch, method, share):
    """Chance would give 0.05. ImageNet never taught the ResNet to tell blots apart."""
    if method == "hessian-sift":
        pytest.importorskip("pyhesaff", exc_type=ImportError)
    monkeypatch.setattr("wayside.registration.retrieval.band.horizon_of", lambda _: 0.5)  # A mural has none.
    matches = wayside.align(*street[0][:2], method=method)
    assert np.mean([abs(match.reference_frame - match.frame - 4) <= 1 for match in matches[:56]]) >= share


@pytest.mark.parametrize(("p", "pooled"), [(1, 1.0), (2, 2.0), (60, 3.91)])
def test_gem_goes_from_the_average_to_the_maximum(p, pooled):
    pool = GeM()
    pool.p.data.fill_(p)
    assert pool(torch.tensor([[[[4.0, 0], [0, -1]]]])).item() == pytest.approx(pooled, abs=0.01)


def test_the_band_lies_about_the_horizon():
    labels = np.full((100, 50), Label.SKY)
    labels[60:] = Label.GROUND
    rows = np.tile(np.arange(200, dtype=np.uint8)[:, None], (1, 80))
    assert Band(share=0.2).crop(rows, horizon_of([labels]))[[0, -1], 0].tolist() == [94, 133]


def sfm_checkpoint():
    """A small bottleneck ResNet under torchvision's names, as cnnimageretrieval-pytorch saves one."""
    torch.manual_seed(0)
    weights = {"pool.p": torch.tensor([2.5])}

    def layer(convolution, norm, inputs, outputs, kernel):
        weights[f"{convolution}.weight"] = torch.randn(outputs, inputs, kernel, kernel) / (inputs**0.5 * kernel)
        weights.update({f"{norm}.{name}": 0.5 + torch.rand(outputs) for name in ("weight", "running_var")})
        weights.update({f"{norm}.{name}": torch.randn(outputs) / 9 for name in ("bias", "running_mean")})

    layer("features.0", "features.1", 3, 8, 7)
    for stage, inputs, outputs in ((4, 8, 16), (5, 16, 32), (6, 32, 48), (7, 48, 64)):
        block, inner = f"features.{stage}.0", outputs // 4
        for number, shape in enumerate(((inputs, inner, 1), (inner, inner, 3), (inner, outputs, 1)), 1):
            layer(f"{block}.conv{number}", f"{block}.bn{number}", *shape)
        layer(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1)
    whitening = {"retrieval-SfM-120k": {"ss": {"m": np.zeros((64, 1), np.float32), "P": np.eye(64)}}}
    meta = {"architecture": "resnet101", "pooling": "gem", "mean": [0.5] * 3, "std": [0.25] * 3, "Lw": whitening}
    return {"meta": meta, "state_dict": weights}


def as_torchvision_would(weights, maps):
    def layer(maps, convolution, norm, stride=1):
        kernel = weights[f"{convolution}.weight"]
        maps = functional.conv2d(maps, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        return functional.batch_norm(
            maps, *(weights[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias"))
        )

    maps = functional.max_pool2d(layer(maps, "features.0", "features.1", 2).relu(), 3, 2, 1)
    for stage, stride in ((4, 1), (5, 2), (6, 2), (7, 2)):
        block = f"features.{stage}.0"
        inner = layer(
            layer(maps, f"{block}.conv1", f"{block}.bn1").relu(), f"{block}.conv2", f"{block}.bn2", stride
        ).relu()
        maps = (
            layer(inner, f"{block}.conv3", f"{block}.bn3")
            + layer(maps, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        ).relu()
    return functional.normalize((maps.clamp(min=1e-6) ** 2.5).mean((2, 3)) ** 0.4)[0].numpy()


def test_a_checkpoint_of_the_old_format_is_refused_with_the_way_to_convert_it(tmp_path):
    torch.save(sfm_checkpoint(), tmp_path / "sfm.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(wayside.InputError, match=r"before 1\.6(.|\n)*save it again"):
        load_matcher(str(tmp_path / "sfm.pth"))


def test_an_sfm_checkpoint_gives_the_descriptor_of_its_own_network(tmp_path):
    checkpoint = sfm_checkpoint()
    torch.save(checkpoint, tmp_path / "sfm.pth")
    picture = np.random.default_rng(0).integers(0, 255, (96, 128, 3), np.uint8)
    pixels = (torch.from_numpy(picture[..., ::-1].copy()).permute(2, 0, 1)[None] / 255 - 0.5) / 0.25
    expected = as_torchvision_would(checkpoint["state_dict"], pixels)
    assert load_matcher(str(tmp_path / "sfm.pth")).describe(picture) == pytest.approx(expected, abs=0.01)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(sfm_checkpoint() | {"extra": MakesAFolder()}, tmp_path / "sfm.pth")
    with pytest.raises(wayside.InputError, match="holds code"):
        load_matcher(str(tmp_path / "sfm.pth"))
    assert not (tmp_path / "ran").exists()
