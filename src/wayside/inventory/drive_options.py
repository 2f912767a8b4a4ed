"""The options that a drive keeps from one audit to the next."""

import json
from dataclasses import replace

from wayside.core.settings import DEFAULTS, Settings

# The fields of `Settings` that affect how one drive is read.
OPTION_NAMES = (
    "field_of_view_deg", "spacing_m", "corridor_m", "clock_offset_s", "weights", "laser", "calibration", "topics",
    "gps", "teach", "off_route",
)  # fmt: skip
# The options whose default value can be given. For the others, the default means that nothing was given.
EXPLICIT_DEFAULT_NAMES = frozenset({"spacing_m", "corridor_m", "laser", "teach"})


def encode_options(settings: Settings) -> str:
    """Return JSON, with absolute paths."""
    return json.dumps(
        {name: getattr(settings, name) for name in OPTION_NAMES}, default=lambda path: str(path.absolute())
    )


def decode_options(text: str, settings: Settings) -> Settings:
    """Return `settings` with the options in `text`."""
    options = json.loads(text)
    return replace(settings, **options | {"topics": tuple(options["topics"])})


def list_given_options(settings: Settings) -> list[str]:
    """Return the names of the options that the user gave."""
    explicit = EXPLICIT_DEFAULT_NAMES & (settings.explicit or frozenset())
    return [name for name in OPTION_NAMES if name in explicit or getattr(settings, name) != getattr(DEFAULTS, name)]
