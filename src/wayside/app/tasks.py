"""What the app's jobs do: each calls the code of a command, and gives what the page shows of the result.

Each imports its job when it runs, as the commands do.
"""

from pathlib import Path
from typing import Any

import wayside
from wayside.app.plan import AuditPlan, LeftOut, Options, remember_audit
from wayside.app.wording import in_the_apps_words
from wayside.core.errors import InputError
from wayside.core.progress import Progress
from wayside.core.selection import Selection
from wayside.core.settings import Settings


def _left_out(error: InputError) -> LeftOut:
    return LeftOut(name=Path(error.source).name, why=in_the_apps_words(f"It {error.cause.rstrip('.')}. {error.remedy}"))


def write_outputs(survey: Path, progress: Progress) -> None:
    from wayside.inventory.opening import open_survey
    from wayside.outputs import writing

    with open_survey(survey, existing=True) as store:
        writing.write_outputs(store, progress)


def find_recordings(folder: Path, options: Options, progress: Progress) -> dict[str, Any]:
    from wayside.jobs import recordings

    found, errors = recordings.find_recordings(folder, options.settings(), progress)
    rows = [each._asdict() | {"notes": list(map(in_the_apps_words, each.notes))} for each in found]
    return {"recordings": rows, "left_out": list(map(_left_out, errors))}


def audit(survey: Path, plan: AuditPlan, progress: Progress) -> None:
    result = wayside.audit(
        [plan.folder],
        survey,
        settings=plan.options.settings(),
        progress=progress,
        observations=False,
        without=plan.without,
    )
    outcome = {"is_finished": True, "left_out": list(map(_left_out, result.left_out)), "skipped_km": result.skipped_km}
    remember_audit(survey, plan.model_copy(update=outcome))


def decide_again(survey: Path, progress: Progress) -> None:
    wayside.audit((), survey, progress=progress, observations=False)


def demo(survey: Path, progress: Progress) -> None:
    from wayside.lab.demo import run_demo

    run_demo(survey, progress)


def change_drives(survey: Path, remove: list[str], rename: dict[str, str], progress: Progress) -> list[str]:
    return wayside.change_drives(survey, remove=remove, rename=rename, progress=progress)


def prune(survey: Path, progress: Progress) -> int:
    return wayside.prune(survey, progress=progress).freed_bytes


def preview(survey: Path, settings: Settings, _: Progress) -> dict[str, Any]:
    from wayside.inventory.agency.understanding import understand
    from wayside.inventory.opening import read_survey
    from wayside.outputs.report.map_data import drawn, kilometre_marks

    with read_survey(survey, reuse_verification=True) as store:
        found = understand(settings, store.agency)
    placed = [(row.lat, row.lon, row.register_id) for row in found.rows if row.lat is not None]
    return {
        "titles": found.titles,
        "roles": found.roles,
        "sample": found.sample,
        "error": found.error and _left_out(found.error).why,
        "lines": [(line.road, *line.chainage_m[[0, -1]].tolist(), drawn(line.lat_lon)) for line in found.route],
        "marks": list(kilometre_marks(found.route)),
        "count": len(found.rows),
        "other_kinds": sum(row.other_kind for row in found.rows),
        "first": [row._asdict() for row in found.rows[: len(found.sample)]],
        "points": placed,
        "unplaced": found.unplaced,
        "lacking": sum(row.lat is None and not row.other_kind for row in found.rows),
        "notes": list(map(in_the_apps_words, found.notes)),
        "sections": found.sections,
        "section_roads": found.section_roads,
        "losses": found.losses,
    }


def give_paperwork(survey: Path, settings: Settings, progress: Progress) -> None:
    from wayside.jobs import paperwork

    paperwork.give_paperwork(survey, settings, progress)


def record_done(survey: Path, crew_list: Path, confirm: bool, _: Progress) -> dict[str, list[str]]:
    from wayside.jobs.paperwork import apply_crew_list

    update = apply_crew_list(survey, crew_list, confirm=confirm)
    return {"defect_ids": update.defect_ids, "warnings": update.warnings}


def export(
    survey: Path, path: Path, selection: Selection, crs: str | None, order: bool, order_sound: bool, _: Progress
) -> dict[str, Any]:
    from wayside.jobs.export import require_exportable, write_export
    from wayside.outputs.layers import Target

    require_exportable(target := Target(path, survey, crs), selection, order=order, overwrite=False)
    return {"file": path.name} | write_export(target, selection, order=order, order_sound=order_sound)._asdict()
