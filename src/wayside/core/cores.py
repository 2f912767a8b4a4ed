"""How many of the processor's cores may be used."""

import os

import cv2

MOST_LANES = 4


def cores() -> int:
    """OpenCV heeds a container's quota and the process's affinity, which `os.cpu_count` does not."""
    return get_omp_thread_count() or cv2.getNumberOfCPUs()


def get_omp_thread_count() -> int | None:
    """OMP_NUM_THREADS lists a count per nesting level. Return the outermost; like OpenMP, ignore an invalid one."""
    try:
        thread_count = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0])
    except ValueError:
        return None
    return thread_count if thread_count > 0 else None


def lanes() -> int:
    """How many pictures to have with the network at once. One reader cannot feed more, and each takes memory."""
    return min(cores(), MOST_LANES)
