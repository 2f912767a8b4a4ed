"""The register's own wording for a row, where it says more than the row's type does."""

import re

from wayside.core.findings import Asset
from wayside.core.labels import AssetType, Kind
from wayside.core.tables import plain_name
from wayside.inventory.agency.records import Register

SIGN_NAME_TITLE = re.compile(
    r"legend|leyenda|mutcd|^descri|^(sign|senal|zeichen|panneau) ?(name|code|type|text|face|descri\w*)?$"
)
GENERIC_NAME = re.compile(r"((road|traffic) ?)?(sign|post|pole)s?|senal(es)?|schild|(verkehrs)?zeichen|panneau")


def format_item_name(asset: Asset, description: str | None) -> str:
    """Return the title of `asset`, with the register's `description` in place of a sign's detected name."""
    return f"{asset.but(sign=None).title} “{description}”" if description else asset.title


def describe_row(register: Register, index: int) -> str | None:
    """Return the wording of row `index`, such as `No Parking`, if it is a sign or its type was not recognised."""
    row, cells = register.rows[index], register.cells[index]
    if row.type not in (None, AssetType.SIGN):
        return None
    texts = [cells.get(register.titles.get("kind", ""), "")]
    if row.kind in (None, Kind.SIGN):
        role_titles = register.titles.values()
        texts += [
            text
            for title, text in cells.items()
            if title not in role_titles and SIGN_NAME_TITLE.search(plain_name(title))
        ]
    names = (" ".join(text.split()) for text in texts if not GENERIC_NAME.fullmatch(plain_name(text)))
    return ", ".join(dict.fromkeys(filter(None, names))) or None
