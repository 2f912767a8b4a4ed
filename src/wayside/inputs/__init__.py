"""In: the paths that a user names. Out: a `Drive` for each recording, with its frames, GPS and lidar scans.

There is a small reader for each format. Start at `opening.py`.
"""
