"""`drives`: renaming and removing a survey's drives."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from wayside.core.errors import InputError
from wayside.core.progress import Progress, silent
from wayside.inventory.opening import open_survey
from wayside.inventory.removal_effects import RemovalPreview as RemovalPreview
from wayside.inventory.removal_effects import remove_drives
from wayside.inventory.store import Survey
from wayside.outputs.writing import write_outputs


def change_drives(
    survey: str | PathLike[str],
    *,
    remove: Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Removes, then renames from old name to new: all of it or none. Gives the ids of the assets that leave."""
    with open_survey(Path(survey), existing=True) as store:
        removed, names = _resolve_drives(store, remove, rename or {})
        if removed:  # An order that is withdrawn must not be filed again from the inbox.
            store.corrections.inbox.delete(store.file_corrections())
        with store.changing():
            asset_ids = remove_drives(store, removed).assets if removed else ()
            for drive, name in (*((drive, f"\n{drive}") for drive in names), *names.items()):  # Names may be swapped.
                store.drives.rename(drive, name)
        try:
            write_outputs(store, progress)
        except InputError as error:
            remedy = "The drives are changed. Close any program that has it open; the next command writes it."
            raise InputError(error.source, error.cause, remedy) from error
    return list(asset_ids)


def preview_removal(
    survey: str | PathLike[str], remove: Iterable[str], *, rename: Mapping[str, str] | None = None
) -> RemovalPreview:
    """Return what `change_drives` would delete with these arguments, and change nothing."""
    with open_survey(Path(survey), existing=True) as store, store.dry_run():
        return remove_drives(store, _resolve_drives(store, remove, rename or {})[0])


def _resolve_drives(
    survey: Survey, remove: Iterable[str], rename: Mapping[str, str]
) -> tuple[set[int], dict[int, str]]:
    """Return the ids of the drives to remove, and the new names by drive id."""
    removed = {survey.drives.named(name).id for name in ([remove] if isinstance(remove, str) else remove)}
    names = {survey.drives.named(old).id: new.strip() for old, new in rename.items()}
    taken = [names.get(each.id, each.name) for each in survey.drives.by_rank if each.id not in removed]
    for drive, name in names.items():
        if drive in removed:
            raise InputError(survey.drives.by_id[drive].name, "is to be both removed and renamed", "Choose one.")
        if not name or not name.isprintable():
            raise InputError(repr(name), "cannot be a drive's name", "Give one line of text.")
        if taken.count(name) > 1:
            raise InputError(name, "is the name of another drive", "Choose another.")
    return removed, names
