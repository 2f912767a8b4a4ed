"""The contract's terms and rules as they were entered, so that a mistaken entry can be found and deleted."""

import sqlite3
from datetime import date
from typing import NamedTuple

from msgspec import json

from wayside.core.errors import InputError

TERM_TITLES = {"target_percent": "Target share, in per cent", "start": "Start of the contract", "types": "Types"}


class TermEntry(NamedTuple):
    key: str  # Its table and primary key, as JSON.
    title: str
    value: str
    valid_from: str | None  # None from the start.


def list_term_entries(database: sqlite3.Connection) -> list[TermEntry]:
    entries = []
    query = "SELECT fault, type, days, is_working, valid_from FROM days_allowed ORDER BY fault, type, valid_from"
    for fault, asset_type, days, is_working, valid_from in database.execute(query):
        title = f"Days allowed for {fault or 'any fault'}" + f", {asset_type.replace('_', ' ')}" * bool(asset_type)
        value = f"{days} {'working' if is_working else 'calendar'} days"
        entries.append(_create_entry(["days_allowed", fault, asset_type, valid_from], title, value))
    for name, text, valid_from in database.execute("SELECT name, value, valid_from FROM terms ORDER BY 1, 3"):
        value = ", ".join(decoded) if isinstance(decoded := json.decode(text), list) else str(decoded)
        entries.append(_create_entry(["terms", name, valid_from], TERM_TITLES.get(name, name.capitalize()), value))
    return entries


def _create_entry(key: list[str], title: str, value: str) -> TermEntry:
    return TermEntry(json.encode(key).decode(), title, value, None if key[-1] == str(date.min) else key[-1])


def delete_term_entry(database: sqlite3.Connection, key: str) -> None:
    """Delete the entry with `key`, so that the one before it applies again. Call it within a transaction."""
    if key not in {entry.key for entry in list_term_entries(database)}:
        raise InputError("That entry", "is no longer in the survey", "Load the page again.")
    table, *values = json.decode(key)
    columns = "name, valid_from" if table == "terms" else "fault, type, valid_from"
    database.execute(f"DELETE FROM {table} WHERE ({columns}) = ({', '.join('?' * len(values))})", values)
