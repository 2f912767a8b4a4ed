"""In: real pictures with a few boxes and points. Out: the same pictures with a label for most pixels, to train on.

Start at `partial_labels.py`.
"""
