"""What an audit's closing lines and the top of the report say."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from wayside.core.findings import FAULTS, Verdict
from wayside.inventory.agency.records import Reconciled
from wayside.inventory.changes import Change, headlines, listed_since
from wayside.inventory.contract import Contract
from wayside.inventory.defects import TO_DO, DefectState


@dataclass(frozen=True)
class News:
    period: str
    headlines: dict[str, list[Change]]
    defects: str


def news_of(contract: Contract, since: date | None) -> News:
    drives = contract.survey.drives
    days = sorted({str(day) for drive in drives.last_added() if (day := drives.by_id[drive].day)})
    driven = f" ({' to '.join(dict.fromkeys(days[:1] + days[-1:]))})" if days else ""
    states = Counter(each.state for each in contract.defects)
    counts = {
        "overdue": sum(each.state in TO_DO and bool(each.days_late) for each in contract.defects),
        "reopened": states[DefectState.REOPENED],
        "not ordered": states[DefectState.OPEN],
    }
    details = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    defects = f"Open defects: {sum(states[state] for state in TO_DO)}{f' ({details})' if details else ''}."
    if waiting := states[DefectState.DONE]:
        defects += f" Done, and not yet verified: {waiting}."
    if excluded := [each.asset for each in contract.holdings if each.is_excluded]:
        type_counts = Counter(asset.type for asset in excluded).most_common()
        defects += f" Outside the contract: {', '.join(f'{count} {name}' for name, count in type_counts)}"
        defects += f" ({sum(asset.status in FAULTS for asset in excluded)} with a fault)."
    period = f"Since {since}" if since else f"Changes in the last audit{driven}"
    return News(period, headlines(contract.changes(since), listed_since(contract.survey, since)), defects)


def register_in_words(lines: Iterable[Reconciled]) -> str:
    """A row that was gone by, but whose place was not in clear view, is not said to be absent."""
    unsure = (Verdict.HIDDEN, Verdict.UNSEEN)
    counts = Counter("not_seen" if each.verdict in unsure else each.outcome for each in lines)
    return ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in counts.most_common())
