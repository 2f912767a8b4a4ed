"""Each stage of an audit and the whole of it, beside the matching paper's network alone, with peak memory.

`run` re-encodes the drives as cameras record: with sensor noise and a key frame a second, and timed for 90 km/h.
Give videos of one road, each with its GPX log. Linux and macOS only.
"""

import json
import math
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import gpxpy
import numpy as np
import typer
from gpxpy.gpx import GPXTrackPoint
from markdown_table import print_table

PAPER_FRAMES_PER_KM, SPEED_M_S, RATE = 240, 25, 30
CAMERAS = {"1080p H.264, 45 Mbit/s": (1920, 1080, "libx264", 45e6), "4K HEVC, 60 Mbit/s": (3840, 2160, "libx265", 60e6)}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
app = typer.Typer()


def paper_s_per_km() -> float:
    """ResNet-101 on its 3840 by 400 band, in torch. Random weights cost what trained ones do."""
    import torch
    from transformers import ResNetConfig, ResNetModel

    network, band, seconds = ResNetModel(ResNetConfig(depths=[3, 4, 23, 3])).eval(), torch.rand(1, 3, 400, 3840), []
    for _ in range(3):
        start = time.perf_counter()
        with torch.inference_mode():
            network(band)
        seconds.append(time.perf_counter() - start)
    return min(seconds) * PAPER_FRAMES_PER_KM


def as_a_camera_records(video: Path, folder: Path, width: int, height: int, codec: str, bit_rate: float) -> Path:
    if (target := folder / f"{height}" / video.name).with_suffix(".gpx").exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    log, random = gpxpy.parse(video.with_suffix(".gpx").read_text()), np.random.default_rng(0)
    hurry, start = SPEED_M_S * log.get_duration() / log.length_2d(), log.get_time_bounds().start_time
    with av.open(video) as source, av.open(target, "w") as copy:
        copy.metadata["creation_time"] = f"{start:%Y-%m-%dT%H:%M:%SZ}"
        options = {"preset": "superfast", "g": str(RATE), "x265-params": "log-level=error"}
        stream, last = copy.add_stream(codec, RATE, options, width=width, height=height, bit_rate=int(bit_rate)), -1
        for frame in source.decode(video=0):
            if int(frame.time / hurry * RATE) > last:
                planes = frame.reformat(width, height, "yuv420p").to_ndarray()
                noisy = av.VideoFrame.from_ndarray(
                    planes.clip(0, 250) + random.integers(0, 5, planes.shape, np.uint8), "yuv420p"
                )
                noisy.pts, noisy.time_base = (last := int(frame.time / hurry * RATE)), Fraction(1, RATE)
                copy.mux(stream.encode(noisy))
        copy.mux(stream.encode())
    for point in log.walk(only_points=True):
        point.time = start + timedelta(seconds=(point.time - start).total_seconds() / hurry)
    target.with_suffix(".gpx").write_text(log.to_xml())
    return target


def lengthened(clip: Path, first: Path, km: float) -> Path:
    """Its packets over and over. Each lap's GPS lies further on by the length of the `first` drive's clip."""
    log, lap_log = (gpxpy.parse(each.with_suffix(".gpx").read_text()) for each in (clip, first))
    (start, *_, end), laps = lap_log.walk(only_points=True), range(math.ceil(1000 * km / lap_log.length_2d()))
    target, segment = clip.with_stem(f"{clip.stem}-long"), log.tracks[0].segments[0]
    with av.open(clip) as source, av.open(target, "w") as copy:
        copy.metadata["creation_time"] = source.metadata["creation_time"]
        stream, ticks = copy.add_stream_from_template(video := source.streams.video[0]), video.duration
        for lap in laps:
            source.seek(0)
            for packet in filter(lambda each: each.size, source.demux(video)):
                packet.pts, packet.dts, packet.stream = packet.pts + lap * ticks, packet.dts + lap * ticks, stream
                copy.mux(packet)
        lap_time = timedelta(seconds=float(ticks * video.time_base))
    north, east = end.latitude - start.latitude, end.longitude - start.longitude
    segment.points = [
        GPXTrackPoint(each.latitude + lap * north, each.longitude + lap * east, time=each.time + lap * lap_time)
        for lap in laps
        for each in segment.points
        if each.time - segment.points[0].time < 0.98 * lap_time
    ]
    target.with_suffix(".gpx").write_text(log.to_xml())
    return target


@app.command(hidden=True)
def once(survey: Path, drives: list[Path]) -> None:
    """One audit in a process of its own. A stage is charged the processor time of the thread that runs it."""
    import wayside
    from wayside.core.memory import tune_memory
    from wayside.inventory.opening import open_survey
    from wayside.jobs import audit, update
    from wayside.mapping import digest, observe
    from wayside.mapping.store import DigestStore
    from wayside.mapping.tracker import Tracker
    from wayside.models.type_classifier import TypeClassifier
    from wayside.outputs import writing
    from wayside.segmentation.naming import SignNamer
    from wayside.segmentation.network import Network

    spent: Counter[str] = Counter()

    def charged(stage: str, function: Callable) -> Callable:
        def run(*arguments: object, **options: object) -> object:
            start = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                spent[stage] += time.thread_time() - start

        return run

    stages = {
        "network": [(Network, "segment_all")],
        "following corners": [(Tracker, "follow"), (Tracker, "mark_keyframe")],
        "blurring and storing": [(observe, "_keyframe"), (DigestStore, "keep")],
        "reconstructing": [(digest, "reconstruct")],
        "finding assets": [(observe, "detect"), (digest, "find_assets")],
        "naming and typing them": [(TypeClassifier, "compute_logits"), (SignNamer, "read")],
        "registering": [(update.Update, "register")],
        "keeping whole frames": [(writing, "write_proof")],
        "measuring, deciding and reporting": [(audit, "measure"), (audit, "record"), (writing, "write_ledger")],
    }
    for stage, functions in stages.items():
        for owner, name in functions:
            setattr(owner, name, charged(stage, getattr(owner, name)))
    tune_memory()
    wayside.audit(drives, survey)
    spent["decoding, start-up and the rest"] = time.process_time() - spent.total()
    with open_survey(survey) as store:
        km = sum(each.length_m for each in store.driven()) / 1000
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps({"km": km, "peak_mb": peak_mb, "stages": spent}))


def audited(survey: Path, videos: list[Path], env: dict[str, str] | None = None) -> dict:
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, __file__, "once", survey, *videos], env=os.environ | (env or {}))
    return json.loads(printed) | {"seconds": time.perf_counter() - start}


@app.command()
def stages(drives: list[Path]) -> None:
    """With one thread to each library, so that no stage's time goes to threads of theirs."""
    with TemporaryDirectory() as survey:
        result = audited(Path(survey), drives, ONE_THREAD)
    for stage, seconds in result["stages"].items():
        print(f"{stage:34} {seconds / result['km']:6.1f} core seconds per km")


@app.command()
def run(folder: Path, drives: list[Path], km: float = 10, camera: str = "") -> None:
    """Each drive is repeated end to end until it is `km` long, and added to one survey. `camera` picks by name."""
    costs, stages = {}, {}
    for name in (name for name in CAMERAS if camera in name):
        shutil.rmtree(survey := folder / "survey", ignore_errors=True)
        clips = [as_a_camera_records(each, folder, *CAMERAS[name]) for each in drives]
        for number, clip in enumerate(clips, 1):
            before_mb, result = size_mb(survey), audited(survey, [long := lengthened(clip, clips[0], km)])
            with av.open(long) as video:
                running_s = video.duration / av.time_base
            long.unlink()
            own_km = running_s * SPEED_M_S / 1000
            stored = (size_mb(survey) - before_mb) / own_km
            costs[drive := f"{name}, drive {number}"] = result["seconds"] / running_s, result["peak_mb"], stored
            stages[drive] = {stage: round(each / own_km) for stage, each in result["stages"].items()}
    # A child's peak memory starts from its parent's, so torch is not loaded here before they have all run.
    paper = paper_s_per_km() * SPEED_M_S / 1000
    print_table(
        ("Drive", "Times its running time", "Times as fast as the paper", "Peak memory, MB", "Stored, MB per km"),
        ((key, f"{slow:.1f}", f"{paper / slow:.0f}", *map("{:,.0f}".format, mb)) for key, (slow, *mb) in costs.items()),
    )
    names = dict.fromkeys(stage for each in stages.values() for stage in each)
    rows = ((name.capitalize(), *(each.get(name, 0) for each in stages.values())) for name in names)
    print_table(("Core seconds per km", *stages), rows)


def size_mb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


if __name__ == "__main__":
    app()
