"""Which assets may be accepted into the register, and under which ids."""

from collections.abc import Mapping, Sequence

from wayside.core.errors import InputError
from wayside.inventory.amend import in_force
from wayside.inventory.corrections import Action, Correction


def require_acceptable(
    names: Mapping[str, str], listed: Mapping[str, str | None], corrections: Sequence[Correction], *, has_register: bool
) -> None:
    """`names` are the ids that assets are to have in the register, and `listed` those that all assets have now."""
    if not has_register:
        raise InputError("This survey", "has no register", "Give one with `wayside audit --register FILE`.")
    standing = in_force(corrections)
    accepted = {name: own[Action.ACCEPT].value for name, own in standing.items() if Action.ACCEPT in own}
    owners = {accepted.get(name) or own: name for name, own in listed.items() if name not in names}
    for name, register_id in names.items():
        if name not in listed:
            raise InputError(name, "is not an asset of this survey", "Give an asset_id from assets.csv.")
        if listed[name] and not accepted.get(name):
            raise InputError(name, f"is in the register already, as {listed[name]}", "Leave it out.")
        if register_id and owners.setdefault(register_id, name) != name:
            raise InputError(register_id, f"is the register's id of {owners[register_id]}", "Choose another.")
