"""Writing a drive as a ROS bag."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from samples import NOON
from scipy.spatial.transform import Rotation

START_NS = int(NOON.timestamp()) * 10**9


class Bag:
    """`storage` is `bag` for ROS 1, or `sqlite3` or `mcap` for ROS 2."""

    def __init__(self, path, storage):
        self.old, self.connections = storage == "bag", {}
        self.store = get_typestore(Stores.ROS1_NOETIC if self.old else Stores.ROS2_HUMBLE)
        if self.old:
            self.store.register(
                get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
            )
            self.writer = rosbag1.Writer(path)
        else:
            self.writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def make(self, kind, *values):
        return self.store.types[kind.replace("/", "/msg/")](*values)

    def header(self, time_s, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(START_NS + round(time_s * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.old, stamp, frame)

    def write(self, topic, time_s, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        data = (self.store.serialize_ros1 if self.old else self.store.serialize_cdr)(message, kind)
        self.writer.write(self.connections[topic], START_NS + round(time_s * 1e9), data)

    def image(self, time_s, picture, topic="/camera/image", encoding="bgr8"):
        header = self.header(time_s, "optical")
        if topic.endswith("compressed"):
            message = self.make("sensor_msgs/CompressedImage", header, "png", cv2.imencode(".png", picture)[1].ravel())
        else:
            rows = np.pad(picture.view(np.uint8).reshape(len(picture), -1), ((0, 0), (0, 2)))
            message = self.make(
                "sensor_msgs/Image", header, *picture.shape[:2], encoding, 0, rows.shape[1], rows.ravel()
            )
        self.write(topic, time_s + 0.01, message)

    def scan(self, time_s, scan, late_s=0.0):
        names = {"x": 0, "y": 4, "z": 8, "intensity": 16}
        fields = [self.make("sensor_msgs/PointField", name, offset, 7, 1) for name, offset in names.items()]
        data = np.insert(scan.astype("<f4"), 3, 0, axis=1).ravel().view(np.uint8)
        cloud = self.header(time_s, "laser"), 1, len(scan), fields, False, 20, len(data), data, False
        self.write("/points", time_s + late_s, self.make("sensor_msgs/PointCloud2", *cloud))

    def camera_info(self, matrix, size, distortion=(), projection=None, topic="/camera/camera_info"):
        projection = np.c_[matrix, np.zeros(3)] if projection is None else projection
        arrays = (np.ravel(each).astype(float) for each in (distortion, matrix, np.eye(3), projection))
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        info = self.header(0, "optical"), *size[::-1], "plumb_bob", *arrays, 0, 0, region
        self.write(topic, 0, self.make("sensor_msgs/CameraInfo", *info))

    def mount(self, laser_to_camera):
        """Both sensors hang on the car, so the way from one to the other goes up the tree and down again."""
        laser = np.r_[np.c_[Rotation.from_euler("z", 0.3).as_matrix(), (1, 2, 3)], [[0, 0, 0, 1]]]
        links = []
        for child, pose in (("laser", laser), ("optical", laser @ np.linalg.inv(laser_to_camera))):
            turn = self.make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
            transform = self.make("geometry_msgs/Transform", self.make("geometry_msgs/Vector3", *pose[:3, 3]), turn)
            links.append(self.make("geometry_msgs/TransformStamped", self.header(0, "/car"), child, transform))
        self.write("/tf_static", 0, self.make("tf2_msgs/TFMessage", links))

    def fix(self, time_s, lat, lon, status=0):
        state = self.make("sensor_msgs/NavSatStatus", status, 1)
        fix = self.make("sensor_msgs/NavSatFix", self.header(time_s, "gps"), state, lat, lon, 0, np.zeros(9), 0)
        self.write("/fix", time_s, fix)

    def odometry(self, time_s, x, y):
        still = self.make("geometry_msgs/Vector3", 0, 0, 0)
        pose = self.make(
            "geometry_msgs/Pose",
            self.make("geometry_msgs/Point", x, y, 0),
            self.make("geometry_msgs/Quaternion", 0, 0, 0, 1),
        )
        pose = self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        twist = self.make(
            "geometry_msgs/TwistWithCovariance", self.make("geometry_msgs/Twist", still, still), np.zeros(36)
        )
        self.write("/odom", time_s, self.make("nav_msgs/Odometry", self.header(time_s, "odom"), "car", pose, twist))
