"""What several stages share: geometry, errors, settings, safe writing, and the records that they exchange.

Nothing here reads footage or a survey. Start at `digest.py`, which stage 1 gives, and `findings.py`, which users get.
"""
