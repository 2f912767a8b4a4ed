"""How the `wayside` command has its memory managed. A program that imports wayside keeps its own ways."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8


def tune_memory() -> None:
    gc.set_threshold(100_000)  # By default a third of the time for a large table goes on looking for cycles.
    if platform.libc_ver()[0] == "glibc":  # It gives each thread a heap, and each heap keeps the most that it has held.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
