"""Sizes well beyond real use, at which input is refused before it is read."""

from pathlib import Path

from wayside.core.errors import FootageError

MOST_PIXELS = 160_000_000
LONGEST_SIDE_PX = 20_000
MOST_POINTS = 5_000_000
LARGEST_SCAN_BYTES = 500_000_000
LARGEST_TEXT_BYTES = 200_000_000


def is_too_large(size: tuple[int, int]) -> bool:
    return size[0] * size[1] > MOST_PIXELS or max(size) > LONGEST_SIDE_PX


def picture_too_large(source: Path) -> FootageError:
    cause = f"has a picture of over {MOST_PIXELS // 10**6} megapixels, or over {LONGEST_SIDE_PX:,} pixels a side"
    return FootageError(source, cause, "Scale it down.")


def require_picture_size(size: tuple[int, int], source: Path) -> None:
    if is_too_large(size):
        raise picture_too_large(source)


def require_scan_size(source: Path, points: int = 0, size_bytes: int = 0) -> None:
    if points > MOST_POINTS or size_bytes > LARGEST_SCAN_BYTES:
        cause = f"has a scan of over {MOST_POINTS:,} points or {LARGEST_SCAN_BYTES // 10**6} MB"
        raise FootageError(source, cause, "Give single sweeps, not a merged map.")
