"""Aligning as the cross-day matching paper does: each frame retrieves the one most like it."""

import numpy as np
from scipy.spatial import KDTree

from wayside.core.progress import Progress
from wayside.inputs.footage import Drive
from wayside.registration.frames import FrameMatch
from wayside.registration.retrieval.methods import Retriever
from wayside.registration.retrieval.positions import positions
from wayside.segmentation.network import Network

GPS_REACH_M = 750  # The paper searches pieces of 1.5 km.


def retrieve(
    reference: Drive, other: Drive, model: Retriever, network: Network, progress: Progress
) -> list[FrameMatch]:
    descriptors = {}
    for frame, picture in model.band.pictures(reference.footage, network):
        descriptors[frame] = model.describe(picture)
        progress(f"Describing {reference.name}", frame + 1, len(reference.footage.time_s))
    frames = np.array(list(descriptors))
    matches = [FrameMatch(frame) for frame in range(len(other.footage.time_s))]
    unknown = [np.full((len(drive.footage.time_s), 3), np.nan) for drive in (reference, other)]
    ours, theirs = positions([reference, other], None) if reference.track and other.track else unknown
    placed = np.isfinite(ours[frames, 0])
    tree = KDTree(ours[frames[placed]])
    for frame, picture in model.band.pictures(other.footage, network):
        candidates = frames
        if np.isfinite(theirs[frame, 0]):
            candidates = np.r_[frames[placed][tree.query_ball_point(theirs[frame], GPS_REACH_M)], frames[~placed]]
        if len(candidates):
            likeness = model.likeness(model.describe(picture), [descriptors[each] for each in candidates.tolist()])
            matches[frame] = FrameMatch(frame, int(candidates[likeness.argmax()]), round(float(likeness.max()), 3))
        progress(f"Matching {other.name}", frame + 1, len(matches))
    return matches
