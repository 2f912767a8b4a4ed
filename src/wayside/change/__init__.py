"""Stages 3 and 4. In: a digest, and the assets expected in it. Out: an `Evidence` record for each, then its `Decision`.

Start at `measure.py`, which looks at pictures and occlusions, and `decide.py`, which says `missing` and needs none.
Every threshold is in `thresholds.py`.
"""
