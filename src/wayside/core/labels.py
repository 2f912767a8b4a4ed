"""The classes of a scene's pixels, and the kinds and types of asset."""

from enum import IntEnum, StrEnum


class Label(IntEnum):
    UNKNOWN = 0
    GROUND = 1
    VEGETATION = 2
    BUILDING = 3
    SKY = 4
    VEHICLE = 5
    PERSON = 6
    POLE = 7
    SIGN = 8


class Kind(StrEnum):
    POST = "post"
    POLE = "pole"
    SIGN = "sign"


class AssetType(StrEnum):
    DELINEATOR = "delineator"
    BOLLARD = "bollard"
    SIGN_POST = "sign_post"
    LAMP = "lamp"
    MAST = "mast"  # Of a power line, a telephone line or an overhead line.
    SIGNAL = "signal"
    SIGN = "sign"
    OTHER = "other"


# The kinds that an asset of each type can be of, the usual one first.
KINDS_OF = {
    AssetType.DELINEATOR: (Kind.POST,),
    AssetType.BOLLARD: (Kind.POST,),
    AssetType.SIGN_POST: (Kind.POLE, Kind.POST),
    AssetType.LAMP: (Kind.POLE,),
    AssetType.MAST: (Kind.POLE,),
    AssetType.SIGNAL: (Kind.POLE, Kind.SIGN),
    AssetType.SIGN: (Kind.SIGN,),
    AssetType.OTHER: tuple(Kind),
}
NO_ASSET = "none"  # In place of a type.
MOVING = (Label.VEHICLE, Label.PERSON)
SEMANTIC_KITTI_IDS = {
    Label.GROUND: (40, 44, 48, 49, 60),
    Label.VEGETATION: (70, 71, 72),
    Label.BUILDING: (50, 51, 52),
    Label.VEHICLE: (10, 11, 13, 15, 16, 18, 20, 252, 256, 257, 258, 259),
    Label.PERSON: (30, 31, 32, 253, 254, 255),
    Label.POLE: (80,),
    Label.SIGN: (81,),
}
