"""Print the CPU time to decode an hour of each camera's embedded GPS, the slowest first. Demuxing is excluded."""

import sys
import time
from pathlib import Path

from wayside.inputs.gps.embedded import read_embedded_gps

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from camera_files import make_source
from camera_formats import CAMERAS, get_record_rate, make_points

DURATION_S = 3600


def measure_cpu_time_s(name: str) -> float:
    points = make_points(DURATION_S, rate=get_record_rate(name))
    source, start_s = make_source(CAMERAS[name](points), DURATION_S), time.process_time()
    result = read_embedded_gps(source)
    cpu_time_s = time.process_time() - start_s
    if not result.track or len(result.track.time_s) != len(points):
        sys.exit(f"{name}: expected {len(points)} fixes, got {result}")
    return cpu_time_s


if __name__ == "__main__":
    for cpu_time_s, name in sorted(((measure_cpu_time_s(name), name) for name in CAMERAS), reverse=True):
        print(f"{cpu_time_s:5.2f} s  {name}")
