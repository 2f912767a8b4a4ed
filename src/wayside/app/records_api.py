"""Listing and removing the paperwork that a survey has been given."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response

from wayside.app.answers import answer
from wayside.app.session import Session
from wayside.core.progress import Progress
from wayside.inventory.agency.sections import match_roads
from wayside.inventory.agency.term_entries import delete_term_entry, list_term_entries
from wayside.inventory.agency.versions import Part
from wayside.inventory.opening import open_survey
from wayside.outputs.writing import write_outputs

RecordKind = Literal["route", "register", "sections", "terms"]


def create_record_routes(session: Session) -> APIRouter:
    router = APIRouter()

    @router.get("/records/{kind}")
    async def list_records(kind: RecordKind) -> Response:
        agency = session.review.survey.agency
        match kind:
            case "route":
                return answer({"rows": [(line.road, *line.chainage_m[[0, -1]].tolist()) for line in session.route]})
            case "register":
                rows = [row._asdict() for row in agency.register()]
                return answer({"rows": rows, "removal_date": agency.versions.get_default_date(Part.REGISTER)})
            case "sections":
                sections, removal_date = agency.list_given_sections(), agency.versions.get_default_date(Part.SECTIONS)
                roads = match_roads(sections, agency.list_known_roads()) if sections else {}
                return answer({"rows": sections, "section_roads": roads, "removal_date": removal_date})
            case "terms":
                return answer({"rows": [entry._asdict() for entry in list_term_entries(agency.database)]})

    @router.post("/jobs/record-removal")
    async def start_removal(kind: Annotated[RecordKind, Body()], key: Annotated[str, Body()] = "") -> int:
        return session.start("paperwork", remove_record, session.survey, kind, key).number

    return router


def remove_record(directory: Path, kind: RecordKind, key: str, progress: Progress) -> None:
    """`key` names one entry of the terms."""
    with open_survey(directory, existing=True) as survey:
        with survey.changing():
            match kind:
                case "route":
                    survey.agency.remove_route()
                case "register":
                    survey.agency.remove_register()
                case "sections":
                    survey.agency.remove_sections()
                case "terms":
                    delete_term_entry(survey.database, key)
        write_outputs(survey, progress)
