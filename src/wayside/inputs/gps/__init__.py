"""In: a video's telemetry, or a log. Out: a `Track` of the fixes that can be trusted.

A reader gives a list of `Fix`. Start at `track.py`; `logs.py` picks a log's reader, and `embedded.py` a camera's.
"""
