"""Preloaded by the fork server of the tests' shared app, so that its jobs start without importing anything.

Its audits take the pickled digest beside each video in place of mapping it.
"""

import pickle
import time
from dataclasses import replace

import pyogrio.raw  # noqa: F401
from staging import StagedPair

import wayside.app.server
import wayside.jobs.audit
import wayside.jobs.export
import wayside.jobs.paperwork
import wayside.jobs.recordings  # noqa: F401
from wayside.jobs import dispatch, update, workers
from wayside.registration import registrar

POLL_INTERVAL_S = 0.05


def load_staged_digest(order, network, on_frame, *_):
    """It waits while a `.pause` file lies beside the video, so that a test can act during an audit."""
    path = order.drive.footage.files[0]
    while path.with_suffix(".pause").exists():
        time.sleep(POLL_INTERVAL_S)
    return replace(pickle.loads(path.with_suffix(".pickle").read_bytes()), key=order.key)


dispatch.measure_lens = workers.Network = lambda *_: "unused"
workers.map_stretch = load_staged_digest
update.FEATURES_VERSION = 0
registrar.StretchPair = StagedPair
