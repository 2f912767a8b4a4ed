"""The page itself, and the survey's pictures and exports."""

from datetime import datetime
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

from wayside.app.answers import answer
from wayside.app.places import open_in_file_manager
from wayside.app.session import Session
from wayside.app.work_api import EXPORTS
from wayside.inputs.footage import printable
from wayside.inventory import crew_photos, pictures, whole_frames
from wayside.outputs import proofs
from wayside.outputs.gis import SHAPEFILE_PARTS
from wayside.outputs.report import templates

PAGE = Path(__file__).parent / "page"
SCRIPTS = (
    *("server.js", "asking.js", "choosing.js", "frames.js", "adding.js", "undo.js", "notes.js", "signs.js"),
    *("review.js", "actions.js", "grid.js", "start.js", "jobs.js", "auditing.js", "events.js", "records.js"),
    *("paperwork.js", "closing.js", "exports.js", "app.js"),
)
PICTURES = (pictures.FOLDER, whole_frames.FOLDER, proofs.FOLDER, crew_photos.PHOTO_DIRECTORY)
# An exported page brings its styles and pictures along. Whoever can write to the folder must not run code as the app.
EXPORTED = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}


def _joined(*parts: tuple[Path, tuple[str, ...]]) -> str:
    return "\n".join((folder / name).read_text(encoding="utf-8") for folder, names in parts for name in names)


def _within(folder: Path, name: str) -> Path:
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()) or not path.is_file():
        raise HTTPException(404)
    return path


def files_routes(session: Session) -> APIRouter:
    """Each states its type. Some Windows registries call a script plain text, which browsers will not run."""
    router = APIRouter()

    @router.get("/")
    def page() -> Response:
        return HTMLResponse(_joined((PAGE, ("index.html",))))

    @router.get("/app.js")
    def script() -> Response:
        return Response(_joined((templates.FOLDER, templates.SCRIPTS), (PAGE, SCRIPTS)), media_type="text/javascript")

    @router.get("/app.css")
    def style() -> Response:
        return Response(_joined((templates.FOLDER, templates.STYLES), (PAGE, ("app.css",))), media_type="text/css")

    @router.get("/api/sign-names")
    def get_sign_names() -> Response:
        return FileResponse(PAGE / "signs.json", media_type="application/json")

    @router.get("/signs.webp")
    def get_sign_drawings() -> Response:
        return FileResponse(PAGE / "signs.webp", media_type="image/webp")

    @router.get("/api/exports")
    def exports() -> Response:
        """The latest first."""
        folder = session.survey / EXPORTS
        files = [
            (path, path.stat()) for path in folder.glob("[!.]*") if path.suffix not in set(SHAPEFILE_PARTS) - {".shp"}
        ]
        rows = [(printable(path.name), datetime.fromtimestamp(about.st_mtime), about.st_size) for path, about in files]
        return answer({"folder": folder, "files": sorted(rows, key=lambda row: row[1], reverse=True)})

    @router.post("/api/exports/open")
    def open_export_directory() -> None:
        open_in_file_manager(session.survey / EXPORTS)

    @router.get(f"/{EXPORTS}/{{name}}")
    def exported(name: str) -> Response:
        if (path := _within(session.survey / EXPORTS, name)).suffix == ".html":
            return FileResponse(path, headers=EXPORTED, media_type="text/html")
        if path.suffix != ".shp":
            return FileResponse(path, media_type="application/octet-stream", filename=name)
        with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for part in filter(Path.is_file, {path, *map(path.with_suffix, SHAPEFILE_PARTS)}):
                archive.write(part, part.name)
        return Response(packed.getvalue(), media_type="application/zip")

    @router.get("/{folder}/{name:path}")
    def picture(folder: str, name: str) -> Response:
        if folder not in PICTURES:
            raise HTTPException(404)
        return FileResponse(_within(session.survey / folder, name), media_type="image/jpeg")

    return router
