"""In: a segmented picture and a lidar scan. Out: labels for both, by a CRF that learns as it goes.

This is the laser paper's method, and `fused`. Start at `labeller.py`.
"""
