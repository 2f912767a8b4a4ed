"""Stage 5, and the lasting record. In: evidence, decisions and corrections. Out: the `Ledger` that every output shows.

Start at `schema.sql` and `record.py`. `retention.py` keeps the folder bounded, and `ledger.py` reads it.
`contract.py` turns a ledger into defects, changes and indicators.
"""
