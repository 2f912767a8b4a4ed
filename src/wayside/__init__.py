"""Audit roadside posts, poles and signs from ordinary drive video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Footage is private. The hub's client and ONNX Runtime read these when they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from wayside.core.errors import InputError
from wayside.core.labelling import Labelling, LaserUse, Model, SegmentMethod
from wayside.core.labels import Label
from wayside.core.selection import Layer, Selection
from wayside.core.settings import Device, Method, Settings

if TYPE_CHECKING:
    from wayside.core.calibration import Calibration
    from wayside.core.findings import Asset, Condition, Job, Observation, Reason, Review, Status, Verdict
    from wayside.core.labels import AssetType, Kind
    from wayside.inputs.calibrations import read_calibration
    from wayside.jobs.align import align
    from wayside.jobs.audit import Audit, audit
    from wayside.jobs.backup import backup
    from wayside.jobs.check import check
    from wayside.jobs.close import ClosedMonth, close
    from wayside.jobs.drives import RemovalPreview, change_drives, preview_removal
    from wayside.jobs.events import (
        add_photo,
        list_events,
        report_fault,
        report_faults,
        set_holidays,
        stop_clock,
        withdraw_event,
    )
    from wayside.jobs.explain import Explanation, explain
    from wayside.jobs.export import export
    from wayside.jobs.paperwork import accept, record_done
    from wayside.jobs.prune import prune
    from wayside.jobs.rows import review_row
    from wayside.jobs.segment import segment
    from wayside.jobs.tables import SurveyTables
    from wayside.jobs.tables import open as open
    from wayside.registration.frames import FrameMatch
    from wayside.segmentation.lidar.labeller import Labeller

# Without `open`, so that `from wayside import *` leaves the built-in alone.
__all__ = [
    "Asset",
    "AssetType",
    "Audit",
    "Calibration",
    "ClosedMonth",
    "Condition",
    "Device",
    "Explanation",
    "FrameMatch",
    "InputError",
    "Job",
    "Kind",
    "Label",
    "Labeller",
    "Labelling",
    "LaserUse",
    "Layer",
    "Method",
    "Model",
    "Observation",
    "Reason",
    "RemovalPreview",
    "Review",
    "SegmentMethod",
    "Selection",
    "Settings",
    "Status",
    "SurveyTables",
    "Verdict",
    "accept",
    "add_photo",
    "align",
    "audit",
    "backup",
    "change_drives",
    "check",
    "close",
    "explain",
    "export",
    "list_events",
    "preview_removal",
    "prune",
    "read_calibration",
    "record_done",
    "report_fault",
    "report_faults",
    "review_row",
    "segment",
    "set_holidays",
    "stop_clock",
    "withdraw_event",
]

# These load on first use, because they take a second to import and `wayside --help` should not wait for it.
_MODULES = {
    "inputs.calibrations": ("read_calibration",),
    "registration.frames": ("FrameMatch",),
    "jobs.align": ("align",),
    "jobs.audit": ("Audit", "audit"),
    "jobs.backup": ("backup",),
    "jobs.check": ("check",),
    "jobs.close": ("ClosedMonth", "close"),
    "jobs.drives": ("RemovalPreview", "change_drives", "preview_removal"),
    "jobs.events": (
        "add_photo",
        "list_events",
        "report_fault",
        "report_faults",
        "set_holidays",
        "stop_clock",
        "withdraw_event",
    ),
    "jobs.explain": ("Explanation", "explain"),
    "jobs.tables": ("SurveyTables", "open"),
    "jobs.export": ("export",),
    "jobs.paperwork": ("accept", "record_done"),
    "jobs.prune": ("prune",),
    "jobs.rows": ("review_row",),
    "jobs.segment": ("segment",),
    "core.calibration": ("Calibration",),
    "core.labels": ("AssetType", "Kind"),
    "core.findings": ("Asset", "Condition", "Job", "Review", "Observation", "Reason", "Status", "Verdict"),
    "segmentation.lidar.labeller": ("Labeller",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"wayside.{module}"), name)
        raise AttributeError(f"module 'wayside' has no attribute {name!r}")
