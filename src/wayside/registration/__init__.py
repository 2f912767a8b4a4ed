"""Stage 2. In: two digests, and an asset's shape in one. Out: where the other should see it.

Start at `registrar.py`. `register.py` fits the pictures, and `constellation.py` joins opposite directions.
"""
