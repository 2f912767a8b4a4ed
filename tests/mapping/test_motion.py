"""Distance and scale on an open road: a flat plane, distant landmarks, and a car ahead at the same speed."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from staging import staged_road

import wayside
from wayside.core.camera import Camera
from wayside.core.digest import AssetShape, MotionCheck, Sighting
from wayside.core.labels import Kind, Label
from wayside.core.settings import Settings
from wayside.inputs.footage import ALL, Drive, Frame
from wayside.mapping.digest import Order, map_stretch
from wayside.mapping.lens import Lens
from wayside.mapping.motion_check import check_object_sizes, get_motion_error, measure_vehicle_heights
from wayside.mapping.odometry import find_consistent_direction
from wayside.mapping.road_surface import RoadOdometer, RoadView
from wayside.mapping.stretches import cut
from wayside.segmentation.network import Segmentation

WIDTH, HEIGHT = 480, 272
DEFAULT_CAMERA = Camera.from_field_of_view(WIDTH, HEIGHT, 80)
TEXELS_PER_M = 20
LANDMARKS = np.random.default_rng(0).uniform((-90, -60, 100), (90, -5, 260), (120, 3))


@cache
def create_texture():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(1024, 1024)).astype(np.float32), (0, 0), 3)
    return noise / noise.std()


@dataclass(frozen=True)
class OpenRoad:
    """Serves as both the footage and the network, whose labels are the same in every frame."""

    speed_m_s: float
    camera_height_m: float = 1.5
    camera: Camera = DEFAULT_CAMERA
    contrast: float = 8
    frame_count: int = 40

    files, size, lanes, batch_size = (Path("open-road.mp4"),), (WIDTH, HEIGHT), 1, 1

    @property
    def backend(self):
        return self

    @property
    def time_s(self):
        return np.arange(self.frame_count) / 25

    def frames(self, start=0, stop=None, wanted=ALL):
        for index in range(self.frame_count)[start:stop]:
            if index in wanted:
                image = self.render_image(self.speed_m_s * self.time_s[index])
                yield Frame(index, self.time_s[index], self.files[0], self.size, lambda _, image=image: image)

    @cache  # noqa: B019
    def get_layout(self):
        """Return each pixel's ray (x, y), and its label."""
        x, y, _ = np.moveaxis(self.camera.rays(np.dstack(np.meshgrid(range(WIDTH), range(HEIGHT)))), -1, 0)
        labels = np.where(y > 0, Label.GROUND, Label.VEGETATION)
        elevation_m = self.camera_height_m - 8 * y
        labels[(np.abs(8 * x) < 0.9) & (elevation_m > 0) & (elevation_m < 1.5)] = Label.VEHICLE
        return x, y, labels.astype(np.uint8)

    def render_image(self, travelled_m):
        x, y, labels = self.get_layout()
        depth_m = self.camera_height_m / np.maximum(y, 1e-3)
        texels = np.float32([x * depth_m, depth_m + travelled_m]) * TEXELS_PER_M % 1023
        pixel_length_m = depth_m**2 / self.camera.focal / self.camera_height_m
        # Texture that is finer than a pixel would alias.
        asphalt = cv2.remap(create_texture(), *texels, cv2.INTER_LINEAR) * np.exp(-((pixel_length_m / 0.3) ** 2))
        scenery = np.full((HEIGHT, WIDTH), 60, np.uint8)
        for pixel in self.camera.project(LANDMARKS - (0, 0, travelled_m)):
            cv2.circle(scenery, np.rint(16 * pixel).astype(int).tolist(), 32, 160, -1, cv2.LINE_AA, shift=4)
        grey = np.select(
            [labels == Label.GROUND, labels == Label.VEHICLE], [110 + self.contrast * asphalt, 30], scenery
        )
        return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)

    def segment(self, _):
        probabilities = np.eye(len(Label), dtype=np.float32)[self.get_layout()[2][::2, ::2], 1:]
        return Segmentation(probabilities, np.zeros((11, 20, 64), np.float32))

    def segment_all(self, images):
        return [self.segment(image) for image in images]


def map_road(road, track_speed_m_s=None, lens=None):
    """Return the digest of `road`, with a straight track if `track_speed_m_s` is given."""
    positions = track_speed_m_s and np.outer(road.time_s, (0, track_speed_m_s))
    drive = Drive(road.files[0], road, odometry=positions)
    ((stretch,),) = cut(drive)
    order = Order("key", drive, stretch, Settings(), None, lens or Lens(DEFAULT_CAMERA, known_focal=False))
    return map_stretch(order, road, lambda _: None)


def get_keyframe_indices(digest):
    return [keyframe.frame for keyframe in digest.keyframes]


def measure_distance(road):
    odometer = RoadOdometer()
    odometer.view = RoadView.from_direction(
        road.camera, np.array([0, 0, 1.0]), np.ones((HEIGHT // 2, WIDTH // 2), bool)
    )
    for frame in road.frames():
        odometer.add_frame(frame.picture(road.size), frame.time_s)
    return odometer.get_distances(np.array([0, 1.0]))[0]


@pytest.mark.parametrize(("speed_m_s", "camera_height_m"), [(4, 1.5), (30, 1.5), (20, 0.4), (20, 3)])
def test_odometer_measures_camera_heights(speed_m_s, camera_height_m):
    road = OpenRoad(speed_m_s, camera_height_m, frame_count=26)
    assert measure_distance(road) == pytest.approx(speed_m_s / camera_height_m, rel=0.1)


@pytest.mark.parametrize("road", [OpenRoad(0), OpenRoad(20, contrast=0)], ids=["stationary", "no texture"])
def test_odometer_returns_nan_without_displacement(road):
    assert np.isnan(measure_distance(road))


@pytest.mark.parametrize("speed_m_s", [14, 28])
def test_open_road_without_gps_has_dense_keyframes_and_true_length(speed_m_s):
    digest = map_road(OpenRoad(speed_m_s))
    positions_m = np.array(get_keyframe_indices(digest)) * speed_m_s / 25
    assert np.diff(positions_m)[1:].max() < 4.5
    assert digest.scene.path.length == pytest.approx(positions_m[-1], rel=0.15)
    assert digest.motion_check == MotionCheck.PASSED


def test_keyframes_do_not_depend_on_assumed_focal_length():
    lenses = [Lens(Camera.from_field_of_view(WIDTH, HEIGHT, degrees), known_focal=True) for degrees in (50, 110)]
    narrow, wide = (get_keyframe_indices(map_road(OpenRoad(28), lens=lens)) for lens in lenses)
    assert len(narrow) == pytest.approx(len(wide), abs=1)
    assert max(np.diff(narrow).max(), np.diff(wide).max()) <= 4


def test_road_without_texture_keeps_dense_keyframes_and_is_unmeasured():
    digest = map_road(OpenRoad(28, contrast=0))
    assert np.diff(get_keyframe_indices(digest)).max() <= 4
    assert digest.motion_check == MotionCheck.UNMEASURED


def test_inconsistent_directions_are_rejected():
    poses = [(np.eye(3), np.array([np.sin(angle), 0, np.cos(angle)])) for angle in np.radians([-20, -1, 0, 1, 20])]
    assert find_consistent_direction([*poses, None]) == pytest.approx([0, 0, 1])
    assert find_consistent_direction(poses[::2]) is None


def test_stationary_camera_gets_one_keyframe():
    assert get_keyframe_indices(map_road(OpenRoad(0))) == [0]


@pytest.mark.parametrize("field_of_view_deg", [40, 80])
def test_straight_track_gives_focal_length_from_camera_height(field_of_view_deg):
    camera = Camera.from_field_of_view(WIDTH, HEIGHT, field_of_view_deg)
    digest = map_road(OpenRoad(20, camera=camera), track_speed_m_s=20)
    assert digest.scene.camera.focal == pytest.approx(camera.focal, rel=0.1)


@pytest.mark.parametrize(
    ("camera_height_m", "speed_m_s", "speedup", "expected"),
    [
        (1.3, 15, 3, MotionCheck.TRACK_TOO_SHORT),
        (1.3, 15, 1, MotionCheck.PASSED),
        (1.1, 3, 1, MotionCheck.PASSED),
        (0.4, 15, 1, MotionCheck.PASSED),
        (3.0, 15, 1, MotionCheck.PASSED),
    ],
    ids=["time-lapse", "windscreen", "slow", "bumper", "lorry"],
)
def test_track_scale_fails_only_for_time_lapse(camera_height_m, speed_m_s, speedup, expected):
    digest = map_road(OpenRoad(speed_m_s * speedup, camera_height_m, frame_count=50), track_speed_m_s=speed_m_s)
    assert digest.motion_check == expected


def test_fragments_on_bonnet_are_not_vehicles():
    scene = staged_road().scene
    labels = np.full((scene.camera.height // 2, scene.camera.width // 2), Label.GROUND, np.uint8)
    labels[-40:-37, 100:130] = Label.VEHICLE
    assert list(measure_vehicle_heights(labels, scene)) == []


@pytest.mark.parametrize(
    ("asset_type", "height_m", "expected"),
    [
        ("delineator", 0.35, MotionCheck.TRACK_TOO_SHORT),
        ("delineator", 1.0, MotionCheck.PASSED),
        ("lamp", 2.7, MotionCheck.TRACK_TOO_SHORT),
        ("lamp", 5.0, MotionCheck.PASSED),
        ("other", 0.35, MotionCheck.INCONCLUSIVE),
    ],
)
def test_assets_decide_scale_without_traffic(asset_type, height_m, expected):
    scene, camera_height_m = staged_road().scene, 0.45
    foot = scene.centres[0] + (4, 10, -scene.ground_m)
    shape = AssetShape(foot, height_m * scene.ground_m / camera_height_m, 0.1, np.eye(2))
    sighting = Sighting(Kind.POST, shape, np.arange(3), np.zeros((3, 4)), 0.9, {asset_type: 0.9})
    assert check_object_sizes(camera_height_m, [], [sighting] * 2, scene) == expected


@pytest.mark.parametrize("failure", [MotionCheck.TRACK_TOO_SHORT, MotionCheck.UNMEASURED])
@pytest.mark.parametrize(("other", "other_count"), [(MotionCheck.PASSED, 1), (MotionCheck.INCONCLUSIVE, 9)])
def test_isolated_failure_does_not_exclude_drive(failure, other, other_count):
    assert get_motion_error(Path("drive.mp4"), [failure, *[other] * other_count]) is None


@pytest.mark.parametrize(
    ("failure", "cause"),
    [(MotionCheck.TRACK_TOO_SHORT, "time-lapse"), (MotionCheck.UNMEASURED, "motion cannot be measured")],
)
def test_audit_leaves_out_failed_drive_with_cause(failure, cause, staged_drives, tmp_path):
    videos = staged_drives(staged_road(), replace(staged_road(), motion_check=failure))
    for _ in range(2):
        result = wayside.audit(videos, tmp_path / "survey")
        (error,) = result.left_out
        assert (error.source, len(result.passes)) == (videos[1], 1)
        assert cause in error.cause
