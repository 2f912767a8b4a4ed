"""The size at which the network sees an image."""

WORKING_PIXELS = 1152 * 648
MOST_ENLARGED = 2.2


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return the width and height to which an image of `size` is resized, as multiples of 8."""
    scale = min((WORKING_PIXELS / (size[0] * size[1])) ** 0.5, MOST_ENLARGED)
    width, height = (max(round(side * scale / 8), 8) * 8 for side in size)
    return width, height
