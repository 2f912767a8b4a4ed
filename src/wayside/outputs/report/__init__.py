"""In: a `Ledger`. Out: `report.html` and the work list, from the templates in `page/`.

Start at `html.py`. The scripts in `page/` are the screens that the app shares; `page/vendor/` has their libraries.
"""
