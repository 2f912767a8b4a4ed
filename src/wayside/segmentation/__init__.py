"""In: a picture. Out: a `Segmentation`, which is class probabilities and compact features.

Start at `network.py`, which runs the segmenter of `wayside.models`. `blurring.py` and `naming.py` use its output.
"""
