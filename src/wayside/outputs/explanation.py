"""An evidence record and its decision, in plain words."""

from collections.abc import Iterator

from wayside.change.decide import Decision
from wayside.change.evidence import OBSTACLES, Evidence, Lean, Sighted, Views
from wayside.change.history import decide_history
from wayside.change.thresholds import THRESHOLDS, Thresholds
from wayside.core.findings import Condition, Observation, PassKey, Reason
from wayside.inventory.store import Survey

SUMMARIES = {
    Reason.DETECTED: "It was seen standing here.",
    Reason.LOOKS_THE_SAME: "Its place looks as it did with it standing there.",
    Reason.LASER_ECHO: "The laser strikes it, although the camera does not show it well.",
    Reason.VEHICLE: "A vehicle hides its place.",
    Reason.PERSON: "A person hides its place.",
    Reason.VEGETATION: "Vegetation hides its place.",
    Reason.OVERGROWN: "Vegetation has grown over its place.",
    Reason.STRUCTURE: "A structure hides its place.",
    Reason.PLACE_EMPTY: "Its place is in clear view, and nothing stands there.",
    Reason.BEAM_PASSED: "Nothing stands at its place, and the laser passes through.",
    Reason.NOT_YET_INSTALLED: "Its place is empty, before it was first seen.",
    Reason.NOT_REGISTERED: "This pass could not be lined up with one that saw it.",
    Reason.TOO_FAR: "This pass went by too far away to tell.",
    Reason.POOR_LIGHT: "Its place is too dark or too bright to tell.",
    Reason.POOR_CONDITIONS: "It does not show, but neither do its neighbours, as in fog or rain.",
    Reason.TOO_FEW_VIEWS: "Too few frames show its place to tell.",
    Reason.INCONCLUSIVE: "The frames show neither it nor an empty place for certain.",
}
CONDITION_SUMMARIES = {
    Condition.LEANING: "Leans clearly off the vertical.",
    Condition.DAMAGED: "Its top is gone, and only the lower part stands.",
    Condition.REPLACED: "A sign with another meaning stands here now.",
}


def read_evidence_by_pass(survey: Survey, name: str) -> dict[PassKey, tuple[Evidence, Decision]]:
    """Return the evidence that counts for each pass by the asset `name`, with today's decision on it."""
    (asset,) = survey.database.execute("SELECT id FROM assets WHERE asset_id = ?", [name]).fetchone()
    return {
        (survey.drives.by_rank[visit.drive].name, visit.pass_number): (visit.evidence, decision)
        for visit, decision in decide_history(survey.evidence.visits(asset), THRESHOLDS)
    }


def summarize_observation(observation: Observation, evidence: Evidence | None, limits: Thresholds) -> str:
    """Return one sentence that says why `observation` has its verdict. Without `evidence` it has no numbers."""
    if observation.reason == Reason.CORRECTED:
        return f"A reviewer set this pass to {observation.condition or observation.verdict}."
    if observation.condition == Condition.LEANING and (lean_deg := get_lean_deg(evidence)) is not None:
        return f"Leans about {lean_deg}°; the limit is {limits.leaning_deg:g}°."
    return CONDITION_SUMMARIES[observation.condition] if observation.condition else SUMMARIES[observation.reason]


def get_lean_deg(evidence: Evidence | None) -> int | None:
    """Return the measured tilt against gravity, in whole degrees."""
    source = evidence and (evidence.sighted or (evidence.views and evidence.views.trace))
    return round(source.lean.tilt_deg) if source and source.lean else None


def measurements(evidence: Evidence, reference: str | None, limits: Thresholds) -> Iterator[str]:
    """`reference` names the pass that it was compared with."""
    score = evidence.registration_score
    if reference and score is None:
        yield f"Compared with {reference}, by the pattern of the assets."
    elif reference:
        fit = f"registration {score:.2f} (sure from {limits.sure_registration})" if score else "no registration"
        yield f"Compared with {reference}: {fit}."
    if evidence.obstacle:
        yield f"The pictures do not fit. {OBSTACLES[evidence.obstacle]}"
    if evidence.sighted and not evidence.settled:
        yield _sighting(evidence.sighted, limits)
    if evidence.views:
        yield from _views(evidence.views, limits)
    if shaft := evidence.shaft:
        yield (
            f"Its top shows in {shaft.top:.0%} of the nearest views, and only its bottom in {shaft.only_bottom:.0%};"
            f" in the reference its top showed in {shaft.top_before:.0%}."
        )


def reasoning(decision: Decision) -> str:
    doubts = f" {'; '.join(doubt.value for doubt in decision.doubts).capitalize()}." if decision.doubts else ""
    return f"{decision.rule.value}{doubts}"


def _sighting(sighted: Sighted, limits: Thresholds) -> str:
    parts = [f"Sighted as a {sighted.kind} with strength {sighted.strength:.2f} (sure from {limits.sure_strength})"]
    parts += [f"{sighted.height_m:.1f} m high"] if sighted.height_m is not None else []
    guesses = _guesses("By its looks", sighted.looks) + _guesses("Read as", sighted.names)
    return f"{', '.join(parts)}.{_lean(sighted.lean, limits)}{guesses}"


def _guesses(lead: str, chances: dict[str, float]) -> str:
    likeliest = sorted(chances, key=chances.__getitem__, reverse=True)[:2]
    return f" {lead}: {', '.join(f'{name} {chances[name]:.0%}' for name in likeliest)}." if chances else ""


def _lean(lean: Lean | None, limits: Thresholds) -> str:
    if not lean:
        return ""
    return (
        f" It tilts by {lean.tilt_deg:.0f}° (leaning from {limits.leaning_deg}°): by at least"
        f" {lean.least_tilt_deg:.0f}° (sure from {limits.surely_leaning_deg}°), and {lean.least_bent_deg:.0f}° against"
        f" its reference (sure from {limits.bent_deg}°)."
    )


def _views(views: Views, limits: Thresholds) -> Iterator[str]:
    blocked = (
        f"{count} in poor light" if reason == Reason.POOR_LIGHT else f"{count} blocked ({reason})"
        for reason, count in views.occluded.items()
    )
    yield f"Not sighted. {', '.join([f'{views.usable} usable views of its place', *blocked])}."
    if views.clear:
        yield (
            f"In the {views.clear} nearest clear views ({limits.fewest_clear} are wanted), the detector answers in"
            f" {views.answering} and is silent in {views.silent}."
        )
    if views.resemblance is not None:
        yield f"Resemblance {views.resemblance:.2f} (gone under {limits.gone}, the same from {limits.same})."
    if trace := views.trace:
        strength = f"Its trace in {trace.views} views is {trace.best:.2f} (present from {limits.traced})."
        yield strength + _lean(trace.lean, limits)
    if views.among_leaves:
        yield f"Leaves stand at its depth in {views.among_leaves} views, and did in {views.among_leaves_before} before."
    if views.struck or views.passed:
        yield f"The laser strikes something in {views.struck} sweeps, and passes through in {views.passed}."
    if views.occluded or views.among_leaves:
        yield f"The reverse check finds {views.retrieved:.0%} of its frames (needed: {limits.retrieved_share:.0%})."
    if views.usable:
        yield f"{views.neighbours} sightings within {limits.neighbours_m} m; before, {views.neighbours_before}."
