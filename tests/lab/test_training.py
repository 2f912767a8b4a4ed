"""The training loop, the augmentation and the distillation targets."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from wayside.lab.labelling.teachers import load_imagenet_encoder
from wayside.lab.training import trainer
from wayside.lab.training.augmentation import augment_photometry, build_grid, sample_warps, warp_values
from wayside.lab.training.distillation import TileBuffer, compute_descriptor_loss
from wayside.lab.training.trainer import Schedule, Trainer, orthogonalise_matrix
from wayside.models.torch_layers import Segmenter, create_convolution, unfold_logits


def train_network(checkpoint_path, interrupted_step=None):
    """Return the weights after 40 steps on one batch, and the loss of each step that this call took."""
    torch.manual_seed(0)
    network = nn.Sequential(create_convolution(3, 8, (3, 3)), nn.ReLU(), nn.Conv2d(8, 1, 1))
    inputs, losses = torch.randn(4, 3, 8, 8), []

    def compute_loss():
        if len(losses) == interrupted_step:
            raise KeyboardInterrupt
        losses.append(functional.mse_loss(network(inputs), inputs[:, :1]))
        return losses[-1]

    Trainer(network, Schedule(40, 0.05)).run(compute_loss, checkpoint_path=checkpoint_path)
    return network.state_dict(), [loss.item() for loss in losses]


def test_interrupted_training_resumes_and_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_S", 0)
    expected, losses = train_network(None)
    with pytest.raises(KeyboardInterrupt):
        train_network(tmp_path / "checkpoint", interrupted_step=15)
    actual, resumed_losses = train_network(tmp_path / "checkpoint")
    assert losses[-1] < losses[0] / 10 and resumed_losses == pytest.approx(losses[15:])
    torch.testing.assert_close(actual, expected)
    assert not (tmp_path / "checkpoint").exists()


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalised_matrix_has_singular_values_near_one(shape):
    torch.manual_seed(0)
    singular_values = torch.linalg.svdvals(orthogonalise_matrix(7 * torch.randn(shape)))
    assert singular_values.min() > 0.6 and singular_values.max() < 1.25


def test_warps_cut_the_same_crop_at_every_resolution():
    torch.manual_seed(0)
    identity = torch.eye(2, 3).expand(16, 2, 3)
    fine, coarse = (build_grid(identity, (side, side)).permute(0, 3, 1, 2) for side in (96, 24))
    warps = sample_warps(fine, (48, 64), (0.9, 1.1))
    expected = functional.avg_pool2d(warp_values(fine, warps, (48, 64)), 4)
    torch.testing.assert_close(warp_values(coarse, warps, (12, 16)), expected, atol=0.03, rtol=0)
    assert set(torch.sign(warps[:, 0, 0]).tolist()) == {-1, 1}


def test_photometric_augmentation_moves_no_edge():
    torch.manual_seed(0)
    images = torch.full((16, 3, 64, 64), 40.0)
    images[..., 30:34] = 200
    peaks = augment_photometry(images).mean((1, 2))[:, 20:44].argmax(1) + 20
    assert ((peaks >= 30) & (peaks < 34)).all()


def test_logits_unfold_in_row_order():
    logits = torch.arange(4).repeat_interleave(8).reshape(1, 32, 1, 1)
    assert unfold_logits(logits)[0, :, :, 0].tolist() == [[0, 1], [2, 3]]


def test_tile_buffer_samples_only_the_latest_tiles():
    torch.manual_seed(0)
    buffer = TileBuffer(((torch.arange(start, start + 2),) for start in range(1, 99, 2)), capacity=6)
    assert set(buffer.sample_batch(100)[0].tolist()) == {1, 2}
    buffer.fill_to(10)
    assert set(buffer.sample_batch(100)[0].tolist()) == set(range(5, 11))


def test_descriptor_loss_is_zero_only_for_the_expected_descriptors():
    torch.manual_seed(0)
    expected, weights = functional.normalize(torch.randn(2, 30, 64), dim=-1), torch.ones(2, 30)
    assert float(compute_descriptor_loss(expected, expected, weights)) == pytest.approx(0, abs=1e-3)
    assert compute_descriptor_loss(expected.roll(1, 1), expected, weights) > 1


@pytest.mark.slow
def test_imagenet_weights_fill_the_encoder_and_nothing_else():
    load_imagenet_encoder(segmenter := Segmenter())
    variances = {name: value.numpy() for name, value in segmenter.state_dict().items() if name.endswith("running_var")}
    assert all(np.all(value == 1) != name.startswith("encoder") for name, value in variances.items())
