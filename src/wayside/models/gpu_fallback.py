"""`--device auto`: a GPU backend that falls back to the CPU if it fails or gives other results."""

import logging
import shutil
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Protocol

from wayside.core.arrays import Array, unit

# Both backends compute in float32, and agree far better than this. A faulty driver agrees far worse.
MIN_LABEL_AGREEMENT, MIN_DESCRIPTOR_COSINE = 0.95, 0.9
log = logging.getLogger("wayside")


class Backend(Protocol):
    batch_size: int  # The most efficient number of images per call.

    def __call__(self, images: Sequence[Array], /) -> list[tuple[Array, ...]]:
        """Return, for each image, its descriptors (h, w, 64) and each class head's probabilities."""


def has_nvidia_driver() -> bool:
    """Return whether there can be a GPU, without the cost of importing torch."""
    return bool(shutil.which("nvidia-smi"))


class GpuWithFallback:
    """Runs the first image on both backends. After any failure of the GPU, it uses only `cpu_backend`."""

    def __init__(self, create_gpu_backend: Callable[[], Backend], cpu_backend: Backend) -> None:
        self._cpu_backend, self._is_verified, self._lock = cpu_backend, False, Lock()
        self._gpu_backend: Backend | None = None
        try:
            self._gpu_backend = create_gpu_backend()
        except Exception as error:  # Drivers, libraries and memory each fail with a type of their own.
            self._disable_gpu(error)
        self.batch_size = (self._gpu_backend or cpu_backend).batch_size

    def __call__(self, images: Sequence[Array]) -> list[tuple[Array, ...]]:
        try:
            with self._lock:
                if self._gpu_backend and not self._is_verified:
                    _require_agreement(self._gpu_backend(images[:1])[0], self._cpu_backend(images[:1])[0])
                    self._is_verified = True
            if gpu_backend := self._gpu_backend:
                return gpu_backend(images)
        except Exception as error:
            self._disable_gpu(error)
        return self._cpu_backend(images)

    def _disable_gpu(self, error: Exception) -> None:
        self._gpu_backend = None
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        log.warning("The CPU is used, and not the GPU: %s", cause)


def _require_agreement(actual: tuple[Array, ...], expected: tuple[Array, ...]) -> None:
    label_agreement = (actual[1].argmax(-1) == expected[1].argmax(-1)).mean()
    descriptor_cosine = (unit(actual[0]) * unit(expected[0])).sum(-1).mean()
    if not (label_agreement >= MIN_LABEL_AGREEMENT and descriptor_cosine >= MIN_DESCRIPTOR_COSINE):  # NaN fails too.
        raise ValueError("its output for a test image differs from the CPU's.")
