"""In: a stretch's keyframes and poses. Out: a `Sighting` of each post, pole and sign.

Start at `find.py`.
"""
