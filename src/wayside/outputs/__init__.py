"""In: a `Ledger` and its `Contract`. Out: tables, GIS files, reports, work lists, stamped pictures and explanations.

Start at `writing.py`; `layers.py` and `contract_layers.py` make the tables that `formats.py` writes.
"""
