"""In: the agency's route and register. Out: its chainage for each asset, the register's outcomes, coverage, gaps
and indicators.

Start at `files.py` for reading, and `reconcile.py` for comparing. `sheets.py` makes rows of any format, of which
`register.py` makes a register, and `features.py` and `route.py` a route. The names of columns are in `names.py`.
"""
