"""In: labelled data, or a seed. Out: trained weights, simulated roads, and scores against a known truth.

An audit needs none of it but `teaching/`. Start at `simulation/film.py`, `training/segmenter.py` or `evaluation/`.
"""
