"""`prune`: freeing more than an audit does by itself."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wayside.change.thresholds import THRESHOLDS
from wayside.core.errors import InputError
from wayside.core.progress import Progress, counted, silent
from wayside.inventory.opening import open_survey
from wayside.inventory.retention import free, needless
from wayside.outputs.writing import catch_up, write_outputs


@dataclass(frozen=True)
class Pruned:
    stretches: int
    freed_bytes: int


def prune(survey: str | PathLike[str], *, keep: int = 3, dry_run: bool = False, progress: Progress = silent) -> Pruned:
    """Every verdict, correction and evidence picture stays. So do the references, and the `keep` latest drives."""
    if keep < 1:
        raise InputError("keep", f"{keep} is out of range", "Give 1 or more.")
    catch_up(Path(survey))
    with open_survey(Path(survey), existing=True) as store:
        spare = list(needless(store, counted(store.index.all(), "Looking", progress), keep, THRESHOLDS))
        kept = {each.key for each in store.stretches.where("has_frames")} - {
            store.stretches[each.stretch].key for each in spare
        }
        # With those of audits that were stopped and never taken up again.
        files = [path for path in store.digests.folder.glob("?" * 24 + ".zip") if path.stem not in kept]
        pruned = Pruned(len(files), sum(path.stat().st_size for path in files))
        if files and not dry_run:
            with store.changing():
                free(store, spare)
                store.database.executemany(
                    "INSERT OR IGNORE INTO discards VALUES (?)", [[f"digests/{path.name}"] for path in files]
                )
            write_outputs(store, progress)
    return pruned
