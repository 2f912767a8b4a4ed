"""In: the command line. Out: a call of one job, and its result in print. Start at `main.py`."""
