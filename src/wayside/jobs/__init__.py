"""The public functions, and where their work runs. In: a user's paths and settings. Out: a survey, or files.

Start at `audit.py`, which shows all five stages. `dispatch.py` spreads stage 1 over threads or a cluster.
"""
