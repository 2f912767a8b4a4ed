"""Options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option

from wayside.core.labelling import ClassPreset

DRIVE = "A video, a folder of clips or photos, a KITTI raw or odometry folder, or a ROS bag."
CsvFile = Annotated[Path, Option("--output", "-o", metavar="FILE.csv", help="The table to write.")]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write into.")]
SurveyFolder = Annotated[Path, Option("--output", "-o", metavar="SURVEY", help="The survey's folder.")]
FieldOfView = Annotated[float | None, Option(help="The camera's field of view in degrees, across the longer side.")]
ClockOffset = Annotated[float | None, Option(help="Seconds to add to the camera's clock to fit the GPS log.")]
Logs = Annotated[
    list[Path] | None, Option(metavar="LOG", help="A GPS log: GPX, NMEA, CSV, FIT or other. Give it once for each.")
]
Weights = Annotated[Path | None, Option(help="A file from `train segmenter`, or `default`.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Matcher = Annotated[
    str | None, Option(help="A file from `wayside train matcher`, an SfM checkpoint or a ResNet's name.")
]
WeightsFile = Annotated[Path, Option("--output", "-o", metavar="FILE.safetensors", help="The weights to write.")]
Since = Annotated[
    datetime | None, Option(formats=["%Y-%m-%d"], metavar="DATE", help="Changes from this day on, as 2025-06-02.")
]
Laser = Annotated[bool, Option(help="Use a drive's laser scans.")]
CalibrationFile = Annotated[Path | None, Option(help="How the laser sits to the camera, in place of the drive's own.")]
Topics = Annotated[list[str] | None, Option(help="A bag's topic to read, where it has several of one type.")]
Classes = Annotated[ClassPreset, Option(help="`paper` gives ccrf and online-ccrf the paper's seven classes.")]
