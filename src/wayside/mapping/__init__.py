"""Stage 1. In: one stretch of one drive. Out: its `Digest` of keyframes, poses, landmarks and sightings.

It is pure, so it runs on any core or worker. Start at `digest.py`; `stretches.py` cuts a drive, `store.py` saves.
"""
