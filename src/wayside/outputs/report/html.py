"""`report.html`, one page that opens from disk and needs no network; and the same findings for the app."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import json, to_builtins

from wayside.change.thresholds import THRESHOLDS
from wayside.core.files import delete_file, write_bytes
from wayside.core.findings import Asset, Condition, Observation, Verdict
from wayside.inventory.agency.chainage import on_route
from wayside.inventory.agency.records import Outcome
from wayside.inventory.amend import in_force, why_unlisted
from wayside.inventory.contract import Contract
from wayside.inventory.deadlines import in_words
from wayside.inventory.ledger import Ledger
from wayside.inventory.status import by_key
from wayside.outputs.drive_rows import drive_rows
from wayside.outputs.explanation import CONDITION_SUMMARIES, SUMMARIES, read_evidence_by_pass, summarize_observation
from wayside.outputs.news import News, register_in_words
from wayside.outputs.report.map_data import map_layers
from wayside.outputs.report.page_data import COLUMNS, asset_rows, changed_keys, observation_row, unlisted_rows
from wayside.outputs.report.templates import SCRIPTS, STYLES, write_page
from wayside.outputs.report.weeks import Weekly, weeks_of

LATEST_SHOWN = 5
HISTORIES_AT_ONCE = 500  # The page parses them when it shows one.


class Report:
    """It is told each asset's observations as they go by, since reading them is most of the work."""

    def __init__(self, contract: Contract, ledger: Ledger, news: News) -> None:
        """`ledger` is the contract's, completed."""
        self._contract, self._ledger, self._news = contract, ledger, news
        self._ranks = {key: rank for rank, key in enumerate(by_key(ledger.passes))}
        self._weeks = weeks_of(drives := ledger.survey.drives.by_rank)
        self._weekly, self._verdicts = Weekly(self._weeks, drives), Counter[tuple[str, Verdict]]()
        self._by_week: dict[str, str] = {}
        self._confidences: dict[str, float] = {}
        self._observations: dict[str, list[list[Any]]] = {}
        for each in contract.holdings:
            if not each.asset.asset_id:
                self._keep(each.owners[0], list(each.looks))

    def note(self, asset: Asset, own: list[Observation]) -> None:
        self._verdicts.update([(seen.drive, seen.verdict) for seen in own])
        self._keep(asset.asset_id, own)
        self._confidences[asset.asset_id] = max(
            (each.confidence for each in own if each.verdict == Verdict.PRESENT), default=0
        )
        if any(each.condition == Condition.LEANING for each in _shown(own)):
            self._add_leans(asset.asset_id, _shown(own))

    def _add_leans(self, name: str, observations: list[Observation]) -> None:
        """Only these summaries have a number that the report needs. The page takes the others from `summaries`."""
        evidence_by_pass = read_evidence_by_pass(self._ledger.survey, name)
        for row, observation in zip(self._observations[name], observations, strict=True):
            if observation.condition == Condition.LEANING:
                evidence = evidence_by_pass.get(observation.key, (None,))[0]
                row.append({"summary": summarize_observation(observation, evidence, THRESHOLDS)})

    def _keep(self, key: str, own: list[Observation]) -> None:
        self._observations[key] = [observation_row(seen, self._ranks[seen.key]) for seen in _shown(own)]
        self._by_week[key] = self._weekly(own)

    def write(self, path: Path) -> None:
        histories = [self._observations[row[0]] for row in self._board["assets"]]
        parts = [histories[first : first + HISTORIES_AT_ONCE] for first in range(0, len(histories), HISTORIES_AT_ONCE)]
        write_page(
            path, "report.html", name=self._ledger.name, board=self._board | {"histories_at_once": HISTORIES_AT_ONCE},
            histories=parts, scripts=SCRIPTS, styles=STYLES,
        )  # fmt: skip

    def write_board(self, path: Path) -> None:
        """With what only the app shows: the assets that can be restored, and how surely each is an asset, in %."""
        ledger = self._ledger
        whys = {name: why for name, own in in_force(ledger.corrections).items() if (why := why_unlisted(own))}
        unlisted = unlisted_rows(
            (each, whys[each.asset_id]) for each in on_route(ledger.survey.assets(whys), ledger.route)
        )
        scores = {
            name: round(100 * self._confidences.get(name, 1) * score)
            for name, score in ledger.survey.evidence.read_first_asset_scores().items()
        }
        write_bytes(path, json.encode(self._board | {"assets": self._board["assets"] + unlisted, "scores": scores}))
        for outdated_path in set(path.parent.glob("board*.json")) - {path}:
            delete_file(outdated_path)

    @cached_property
    def _board(self) -> dict[str, Any]:
        contract, ledger, notes = self._contract, self._ledger, dict[str, list[str]]()
        for run in ledger.passes:
            notes.setdefault(run.drive, []).extend(run.notes)
        drives = [
            each._asdict()
            | {"notes": notes[each.drive]}
            | {str(name): self._verdicts[each.drive, name] for name in Verdict}
            for each in drive_rows(ledger.survey)
        ]
        return {
            "name": ledger.name,
            "columns": COLUMNS,
            "summaries": {str(name): text for name, text in (SUMMARIES | CONDITION_SUMMARIES).items()},
            "assets": asset_rows(contract, self._by_week),
            "weeks": self._weeks,
            "passes": [(run.name, run.day) for run in ledger.passes],
            "drives": drives,
            "period": self._news.period,
            "changes": changed_keys(contract, self._news.headlines),
            "route": ledger.survey.agency.roads(),
            "register": register_in_words(ledger.register),
            "unregistered": [each.asset_id for each in ledger.register if each.outcome == Outcome.NOT_IN_REGISTER],
            "section_count": len({section.name for section in ledger.survey.agency.list_given_sections()}),
            "terms": to_builtins(ledger.survey.agency.get_terms()),
            "days_allowed": in_words(ledger.survey.agency.days_allowed()),
        } | map_layers(ledger)


def _shown(own: list[Observation]) -> list[Observation]:
    """An asset's latest few, and its last sound sighting however long ago that was."""
    earlier, latest = own[:-LATEST_SHOWN], own[-LATEST_SHOWN:]
    if any(seen.is_sound for seen in latest):
        return latest
    return [seen for seen in earlier if seen.is_sound][-1:] + latest
