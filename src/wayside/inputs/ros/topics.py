"""Choosing which of a bag's topics to read."""

from dataclasses import dataclass
from pathlib import Path
from posixpath import commonpath

from wayside.core.errors import InputError

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


@dataclass(frozen=True)
class Topics:
    image: str
    camera_info: str | None
    scan: str | None
    gps: str | None
    odometry: str | None
    transforms: list[str]


def choose(types: dict[str, str], named: tuple[str, ...], bag: Path, *, laser: bool) -> Topics:
    """`types` is by topic. Where the choice matters and is not clear, the user must name one."""
    if unknown := [name for name in named if name not in types and f"/{name}" not in types]:
        raise InputError(bag, f"has no topic {unknown[0]}", f"Choose from {', '.join(types)}.")

    def candidates(*kinds: str) -> list[str]:
        found = sorted(topic for topic, kind in types.items() if kind in kinds)
        return [topic for topic in found if topic in named or topic[1:] in named] or found

    def only(topics: list[str], what: str) -> str | None:
        if len(topics) > 1:
            raise InputError(bag, f"has several topics of {what}: {', '.join(topics)}", "Name one with --topic.")
        return next(iter(topics), None)

    images = candidates(*IMAGES)
    images = [topic for topic in images if "depth" not in topic.lower()] or images
    image = only(
        [topic for topic in images if topic.removesuffix("/compressed") not in set(images) - {topic}], "pictures"
    )
    if image is None:
        raise InputError(bag, "has no pictures", "Record a topic of sensor_msgs Image or CompressedImage.")
    infos = candidates("sensor_msgs/msg/CameraInfo")
    return Topics(
        image,
        max(infos, key=lambda topic: (len(commonpath([f"/{topic}", f"/{image}"])), -len(topic)), default=None),
        only(candidates("sensor_msgs/msg/PointCloud2"), "scans") if laser else None,
        min(candidates("sensor_msgs/msg/NavSatFix"), default=None),
        min(candidates("nav_msgs/msg/Odometry"), default=None),
        # The static ones come last, and so win.
        sorted((topic for topic, kind in types.items() if kind.lower().endswith("/tfmessage")), key=len),
    )
