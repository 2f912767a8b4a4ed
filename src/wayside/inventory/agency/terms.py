"""The contract's parties, target, start and asset types."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct

from wayside.core.errors import InputError
from wayside.core.labels import AssetType
from wayside.core.settings import Settings
from wayside.core.tables import legible, plain_name
from wayside.inventory.dates import parse_dates

FROM_THE_START = "start"  # As `valid_from`.


class Terms(Struct, frozen=True, omit_defaults=True):
    """A field has its default if it was never given."""

    contractor: str | None = None
    client: str | None = None
    contract: str | None = None
    target_percent: float | None = None
    types: frozenset[AssetType] = frozenset()
    start: date | None = None  # No defect's time runs before it.

    def __bool__(self) -> bool:
        return self != Terms()


def read_terms(settings: Settings) -> Terms:
    names = (settings.contractor, settings.client, settings.contract)
    contractor, client, contract = (None if name is None else " ".join(legible(name).split()) for name in names)
    start = _parse_date("--contract-start", settings.contract_start)
    return Terms(contractor, client, contract, settings.target_percent, parse_types(settings.types), start)


def parse_valid_from(value: date | str | None) -> date | None:
    if isinstance(value, str) and value.strip().casefold() == FROM_THE_START:
        return date.min
    return _parse_date("--valid-from", value)


def _parse_date(option: str, value: date | str | None) -> date | None:
    return None if value is None else parse_dates([(option, value)], allow_future=True)[0]


def parse_types(texts: Iterable[str]) -> frozenset[AssetType]:
    """Parse lists such as `delineator, sign`. `all` stands for every type."""
    types, known = set[AssetType](), {plain_name(each): [each] for each in AssetType} | {"all": list(AssetType)}
    for text in texts:
        names = [name for part in text.replace(";", ",").split(",") if (name := plain_name(part))]
        for name in names or [""]:
            if not (matches := known.get(name) or known.get(name.removesuffix("s"))):
                raise InputError("--types", f"{name!r} is not a type", f"Choose from {', '.join(AssetType)}, or all.")
            types.update(matches)
    return frozenset(types)
