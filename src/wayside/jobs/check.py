"""`check`: verifying a survey without changing it."""

from os import PathLike

from wayside.core.errors import InputError
from wayside.core.progress import Progress, silent
from wayside.core.windows import extend_path
from wayside.inventory.file_checks import find_damaged_files, list_referenced_files
from wayside.inventory.opening import read_survey
from wayside.inventory.snapshots import DamagedDatabaseError, find_snapshot_damage, list_snapshots


def check(survey: str | PathLike[str], *, progress: Progress = silent) -> list[InputError]:
    """Return an error for each file of `survey` that is missing or damaged. The list is empty for a sound survey."""
    directory, problems = extend_path(survey), list[InputError]()
    try:
        with read_survey(directory) as store:
            problems += store.corrections.inbox.find_damaged_entries()
            remedies = list_referenced_files(store)
        if damaged := find_damaged_files(remedies, progress):  # Without a lock, which would hold up an audit.
            with read_survey(directory, verify_history=False) as store:
                remedies = list_referenced_files(store)  # That audit may have deleted some.
            problems += [error for error in damaged if error.source in remedies]
    except DamagedDatabaseError as error:
        problems.append(error)
    for path in list_snapshots(directory):
        if (damage := find_snapshot_damage(path)) and path.exists():  # An audit may have rotated it out.
            problems.append(InputError(path, f"is damaged ({damage})", "Delete it: it is only a copy of the database."))
    return problems
