"""Packs a drawing of each sign that wayside can name into the one image that the app's picker of signs uses.

`drawings` is the directory of PNGs that `training/Makefile` renders. Run it again when the list of names changes.
"""

import json
from pathlib import Path

import typer
from PIL import Image, ImageOps

from wayside.app.files_api import PAGE
from wayside.segmentation.naming import sign_names

CELL_PX, COLUMN_COUNT, QUALITY = 48, 32, 60  # `signs.js` has the same count of columns.


def main(drawings: Path) -> None:
    paths = {name: found[0] for name in sign_names() if (found := sorted(drawings.glob(f"{name}--g*.png")))}
    sheet = Image.new("RGB", (CELL_PX * COLUMN_COUNT, CELL_PX * -(-len(paths) // COLUMN_COUNT)), "white")
    for index, path in enumerate(paths.values()):
        drawing = ImageOps.pad(Image.open(path).convert("RGBA"), (CELL_PX - 2,) * 2, Image.Resampling.LANCZOS)
        row, column = divmod(index, COLUMN_COUNT)
        sheet.paste(drawing, (CELL_PX * column + 1, CELL_PX * row + 1), drawing)
    sheet.save(PAGE / "signs.webp", quality=QUALITY, method=6)
    (PAGE / "signs.json").write_text(json.dumps(list(paths), indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
