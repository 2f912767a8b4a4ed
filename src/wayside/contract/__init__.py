"""A month's statement for the client, and the months that are closed. Start at `statement.py`."""
