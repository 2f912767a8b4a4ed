"""ROS messages as pictures, scans and calibrations."""

from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from wayside.core.arrays import Array
from wayside.core.calibration import Calibration
from wayside.core.errors import FootageError, InputError
from wayside.core.limits import require_picture_size
from wayside.inputs.calibrations import is_fisheye
from wayside.inputs.photos import in_eight_bits, opened_picture
from wayside.inputs.scans import from_fields

# Values for each pixel, and OpenCV's way to RGB. It names a Bayer pattern as ROS does only in its four-letter codes.
ENCODINGS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "8uc1": (1, cv2.COLOR_GRAY2RGB),
    "8uc3": (3, cv2.COLOR_BGR2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
POINT_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def rgb(message: Any, bag: Path) -> Array | None:
    """Of an Image or a CompressedImage. None if it is damaged."""
    if not hasattr(message, "encoding"):
        try:
            with opened_picture(BytesIO(message.data), bag) as photo:
                return np.asarray(in_eight_bits(photo))
        except OSError, SyntaxError:
            return None
    require_picture_size((message.width, message.height), bag)
    encoding = message.encoding.lower()
    if (name := encoding.removesuffix("8").removesuffix("16")) not in ENCODINGS:
        cause = f"has pictures encoded as {message.encoding}, which are not read"
        raise FootageError(bag, cause, "Name a colour camera's topic with --topic.")
    channels, conversion = ENCODINGS[name]
    depth = 2 if encoding.endswith("16") else 1
    if not 0 < message.width * channels * depth <= message.step or not 0 < message.height * message.step == len(
        message.data
    ):
        return None
    rows = message.data.reshape(message.height, message.step)[:, : message.width * channels * depth]
    values = np.ascontiguousarray(rows)
    if depth == 2:  # Sensors of 10 to 14 bits fill only the low ones.
        wide = values.view(">u2" if message.is_bigendian else "<u2")
        values = (wide >> max(int(wide.max()).bit_length() - 8, 2)).astype(np.uint8)
    values = values.reshape(message.height, message.width, channels)
    return values if conversion is None else cv2.cvtColor(values, conversion)


def scan(message: Any) -> Array | None:
    """Of a PointCloud2. None if it is damaged."""
    order = ">" if message.is_bigendian else "<"
    shape = message.height, message.width
    strides = max(message.row_step, message.width * message.point_step), message.point_step
    try:
        return from_fields({
            field.name: np.ndarray(shape, order + POINT_TYPES[field.datatype], message.data, field.offset, strides)
            for field in message.fields
            if field.datatype in POINT_TYPES
        })  # fmt: skip
    except ValueError, TypeError:
        return None


def laser_to_camera(transforms: Iterable[Any], laser: str, camera: str) -> Array | None:
    """(4, 4) through the tree of TransformStamped messages. None if nothing joins the two frames."""
    parents = {each.child_frame_id.lstrip("/"): each for each in transforms}

    def ancestors(frame: str) -> dict[str, Array]:
        found = {frame: np.eye(4)}
        while (registration := parents.get(frame)) and (
            parent := registration.header.frame_id.lstrip("/")
        ) not in found:
            found[parent], frame = _matrix(registration.transform) @ found[frame], parent
        return found

    from_laser, from_camera = ancestors(laser.lstrip("/")), ancestors(camera.lstrip("/"))
    common = next((frame for frame in from_laser if frame in from_camera), None)
    return None if common is None else np.linalg.inv(from_camera[common]) @ from_laser[common]


def _matrix(transform: Any) -> Array:
    turn, shift, matrix = transform.rotation, transform.translation, np.eye(4)
    if any(quaternion := (turn.x, turn.y, turn.z, turn.w)):
        matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


def calibration(info: Any, image_topic: str, mount: Array, source: str) -> Calibration:
    """From a CameraInfo, whose K and D are for raw pictures and whose R and P are for rectified ones."""
    k, d, r, p = (np.array(getattr(info, name if hasattr(info, name) else name.upper()), float) for name in "kdrp")
    p = p.reshape(3, 4)
    from_kitti2bag = image_topic.startswith("/kitti/camera_")  # For odometry, it swaps width and height.
    size = (info.width, info.height) if info.width and info.height and not from_kitti2bag else None
    if from_kitti2bag and d.any():
        # kitti2bag files rectified pictures as raw, in a frame that already holds their rotation and baseline.
        return Calibration(p[:, :3], mount, source=source)
    if p[0, 0] and ("rect" in image_topic or not (d.any() or is_fisheye(info.distortion_model, source))):
        rectifying = r.reshape(3, 3) if r.any() else np.eye(3)
        return replace(Calibration.from_projection(p, rectifying @ mount[:3], source), size=size)
    if not k[0]:
        raise InputError(source, "its camera was never calibrated", "Give --calibration.")
    return Calibration(k, mount, tuple(d), is_fisheye(info.distortion_model, source), size, source)
