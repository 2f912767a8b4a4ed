"""The training loop that all the networks share: optimiser, schedule, checkpoints and CUDA graphs."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor, nn

from wayside.core.files import replacing, write_bytes
from wayside.core.progress import Progress, silent

MOMENTUM, MUON_WEIGHT_DECAY, ADAM_WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.95, 0.05, 0.01, 2.0
NEWTON_SCHULZ_COEFFICIENTS, NEWTON_SCHULZ_STEP_COUNT = (3.4445, -4.7750, 2.0315), 5
WARMUP_FRACTION, DECAY_FRACTION = 0.03, 0.8
CHECKPOINT_INTERVAL_S = 120
EAGER_STEP_COUNT = 3  # cuDNN chooses its kernels, and Adam allocates its state, before a graph can be captured.


@dataclass(frozen=True)
class Schedule:
    """Training ends after `step_count` steps or `time_limit_s`, whichever comes first, with the rate decayed to 0."""

    step_count: int
    peak_rate: float
    time_limit_s: float = float("inf")


def orthogonalise_matrix(matrix: Tensor) -> Tensor:
    """Return a matrix with the singular vectors of `matrix`, and singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise_matrix(matrix.T).T
    result = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if matrix.is_cuda else torch.float32)
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(NEWTON_SCHULZ_STEP_COUNT):
        gram = result @ result.T
        result = torch.addmm(result, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), result, beta=linear)
    return result


class Trainer:
    """Muon (Jordan et al., 2024) for the dense convolutions before a batch normalisation, and AdamW for the rest.

    torch's own Muon takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(
        self, network: nn.Module, schedule: Schedule, pretrained: Iterable[Tensor] = (), pretrained_scale: float = 1
    ) -> None:
        """The parameters in `pretrained` learn at `pretrained_scale` times the rate."""
        self._network, self._schedule, self._pretrained_scale = network, schedule, pretrained_scale
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._device, pretrained = self._parameters[0].device, set(pretrained)
        self._momenta = {
            module.weight: torch.zeros_like(module.weight).flatten(1)
            for module in network.modules()
            if isinstance(module, nn.Conv2d) and module.bias is None and module.groups == 1
            if module.weight.requires_grad
        }
        groups = [
            [value for value in self._parameters if value not in self._momenta and (value in pretrained) == selected]
            for selected in (False, True)
        ]
        # The rates are tensors, so that they can change under a captured graph.
        self._rates = [torch.zeros((), device=self._device) for _ in groups]
        self._adam = torch.optim.AdamW(
            [{"params": group, "lr": rate} for group, rate in zip(groups, self._rates, strict=True) if group],
            weight_decay=ADAM_WEIGHT_DECAY,
            fused=True,
            capturable=self._device.type == "cuda",
        )
        self.step_count, self.fraction, self.loss = 0, 0.0, torch.zeros((), device=self._device)

    def run(
        self,
        compute_loss: Callable[[], Tensor],
        progress: Progress = silent,
        *,
        checkpoint_path: Path | None = None,
        prepare_step: Callable[[], object] = lambda: None,
        capture_graph: bool = False,
    ) -> None:
        """Train to the end of the schedule, from `checkpoint_path` if that exists, which is deleted at the end.

        With `capture_graph`, a GPU replays the kernels of one call of `compute_loss`, which must therefore read its
        batch from tensors that `prepare_step` updates in place, and never synchronise.
        """
        if checkpoint_path and checkpoint_path.exists():
            self._load_checkpoint(checkpoint_path)
        first_step, first_fraction, graph = self.step_count, self.fraction, None
        started_s = saved_s = time.monotonic()
        while self.fraction < 1:
            progress("Training", self.fraction, 1)
            prepare_step()
            self._set_rates()
            if graph:
                graph.replay()
            elif capture_graph and self._device.type == "cuda":
                graph = self._warm_up_or_capture(compute_loss, self.step_count - first_step)
            else:
                self._take_step(compute_loss)
            self.step_count, now_s = self.step_count + 1, time.monotonic()
            self.fraction = max(
                self.step_count / self._schedule.step_count,
                first_fraction + (1 - first_fraction) * (now_s - started_s) / self._schedule.time_limit_s,
            )
            if checkpoint_path and now_s - saved_s >= CHECKPOINT_INTERVAL_S:
                self._save_checkpoint(checkpoint_path)
                saved_s = now_s
        progress("Training", 1, 1)
        if checkpoint_path:
            checkpoint_path.unlink(missing_ok=True)

    def _warm_up_or_capture(self, compute_loss: Callable[[], Tensor], index: int) -> torch.cuda.CUDAGraph | None:
        if index < EAGER_STEP_COUNT:
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                self._take_step(compute_loss)
            torch.cuda.synchronize()
            return None
        # In the default mode, an allocation by the data loader's thread would abort the capture.
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), capture_error_mode="thread_local"):
            self._take_step(compute_loss)
        return graph

    def _set_rates(self) -> None:
        warmup = (self.fraction + 1 / self._schedule.step_count) / WARMUP_FRACTION
        rate = self._schedule.peak_rate * min(warmup, 1, (1 - self.fraction) / DECAY_FRACTION)
        for tensor, scale in zip(self._rates, (1, self._pretrained_scale), strict=True):
            tensor.fill_(rate * scale)

    def _take_step(self, compute_loss: Callable[[], Tensor]) -> None:
        self._network.zero_grad()
        (loss := compute_loss()).backward()
        with torch.no_grad():
            self.loss.lerp_(loss, 0.05)
            nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM)
            self._adam.step()
            retained = 1 - self._rates[0] * MUON_WEIGHT_DECAY
            for weight, momentum in self._momenta.items():
                gradient = weight.grad.flatten(1)
                update = orthogonalise_matrix(gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
                # This scale matches AdamW's, so that one rate serves both.
                scale = 0.2 * max(update.shape) ** 0.5
                weight.mul_(retained).addcmul_(update.reshape(weight.shape), self._rates[0], value=-scale)

    def _save_checkpoint(self, path: Path) -> None:
        state = {
            "network": self._network.state_dict(),
            "adam": self._adam.state_dict()["state"],
            "momenta": list(self._momenta.values()),
            "position": (self.step_count, self.fraction),
        }
        with replacing(path) as temporary_path:
            torch.save(state, temporary_path)

    def _load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, self._device)
        self._network.load_state_dict(state["network"])
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state["adam"]})
        self._rates[: len(self._adam.param_groups)] = [group["lr"] for group in self._adam.param_groups]
        self._momenta = dict(zip(self._momenta, state["momenta"], strict=True))
        self.step_count, self.fraction = state["position"]


def get_checkpoint_path(output_path: Path) -> Path:
    return output_path.with_suffix(".checkpoint")


def save_weights(network: nn.Module, path: Path, metadata: dict[str, str] | None = None) -> None:
    """Write the kernels in float16, which halves the file. The networks compute in float32."""
    weights = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    write_bytes(path, save(weights, metadata))
