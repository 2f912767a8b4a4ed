"""Withdrawing a fault that a person has overruled from the earlier passes that reported it too."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from wayside.core.findings import FAULTS, Observation, Reason, Verdict
from wayside.inventory.corrections import BEFORE_ALL, Action, Correction
from wayside.inventory.drives import Drives


def withdraw_false_faults(
    observations: Sequence[Observation], corrections: Sequence[Correction], done_days: Sequence[date], drives: Drives
) -> list[Observation]:
    """Return one asset's `observations` without the faults that a later correction to a sound verdict refutes.

    If the machine saw a fault in a pass in which a person sees the asset sound, the preceding run of the same fault is
    the same error. The run ends at a pass whose fault is corroborated: a person set it, confirmed it in `corrections`,
    or a crew reported a repair on one of `done_days` between that pass and the corrected one.
    """
    result = list(observations)
    for index, corrected in enumerate(observations):
        if not (corrected.is_sound and corrected.overruled_fault):
            continue
        is_corroborated = _build_corroboration_test(corrected, corrections, done_days, drives)
        for earlier_index in reversed(range(index)):
            earlier = observations[earlier_index]
            if earlier.fault == corrected.overruled_fault and not is_corroborated(earlier):
                result[earlier_index] = _clear_fault(earlier)
            elif earlier.verdict in (Verdict.PRESENT, Verdict.MISSING):
                break
    return result


def _build_corroboration_test(
    corrected: Observation, corrections: Sequence[Correction], done_days: Sequence[date], drives: Drives
) -> Callable[[Observation], bool]:
    confirmations = [each for each in corrections if each.action == Action.CONFIRM and each.status in FAULTS]
    # A confirmation in bulk names no pass, so it applies to the passes up to the day on which it was made.
    bulk_days = [each.made.date() for each in confirmations if each.run == BEFORE_ALL]
    last_day = drives.days[corrected.drive] or date.min
    days = [day for day in done_days if day <= last_day] + [day for day in bulk_days if day < last_day]
    confirmed_passes = {each.run for each in confirmations}

    def is_corroborated(observation: Observation) -> bool:
        day = drives.days[observation.drive]
        is_reported = bool(day and days and day <= max(days))
        return is_reported or bool(observation.found_as) or observation.key in confirmed_passes

    return is_corroborated


def _clear_fault(observation: Observation) -> Observation:
    """A false `missing` is no evidence of presence, so it becomes `unseen`."""
    verdict = Verdict.UNSEEN if observation.verdict == Verdict.MISSING else observation.verdict
    return replace(observation, verdict=verdict, reason=Reason.CORRECTED, condition=None)
