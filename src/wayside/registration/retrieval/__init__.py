"""In: frames of two drives. Out: how alike they are, by the matching paper's methods.

Start at `methods.py`. `days.py` is the paper's data preparation, for training and evaluation.
"""
