"""The table of embedded GPS formats: for each, where its records are stored, what detects them, and their decoder."""

import re
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from wayside.core.arrays import Array
from wayside.core.tables import as_text
from wayside.inputs.gps import (
    ambarella,
    camm,
    gopro,
    insta360,
    ligo,
    mai70,
    makers,
    nmea,
    novatek,
    protobuf_records,
    subtitles,
)
from wayside.inputs.gps.carriers import Carrier, Source, make_box_carrier, read_free_blocks, read_private_stream
from wayside.inputs.gps.records import Decoder, decode_each
from wayside.inputs.gps.track import Fix, Payload
from wayside.inputs.gps.validation import KM_H_M_S, KNOT_M_S, MPH_M_S, Hypothesis


def propose_stored(stored: Array, source: Source) -> list[Hypothesis]:
    return [Hypothesis(stored)]


def propose_unconfirmed(stored: Array, source: Source) -> list[Hypothesis]:
    """For a layout that is known from a single record, and is used only where motion confirms it."""
    return [Hypothesis(stored, is_default=False, is_descrambled=True)]


class Format(NamedTuple):
    camera: str  # As messages name it. Empty for a carrier that mostly holds other things than GPS.
    carriers: tuple[Carrier, ...]
    detector: bytes  # A regular expression that matches the start of each payload that `decode` accepts.
    decode: Decoder | None  # None if the positions are encrypted with an unknown cipher.
    speed_units: tuple[float, ...] = ()  # Of the decoded speed, if the positions are to be validated against it.
    propose: Callable[[Array, Source], list[Hypothesis]] = propose_stored


def _decode_blackvue(payloads: Sequence[Payload]) -> Array:
    return nmea.read_fixes(as_text(payload.data) for payload in payloads)


def _decode_subtitles(payloads: Sequence[Payload]) -> list[Fix]:
    return subtitles.read_fixes((cue.start_s, as_text(cue.data)) for cue in payloads if len(cue.data) > 2)


DATA, SUBTITLES = attrgetter("data_samples"), attrgetter("subtitle_samples")
USER_DATA = make_box_carrier(b"udta")
BLOCKS = read_free_blocks, read_private_stream
LIGO = *BLOCKS, DATA, make_box_carrier(b"skip"), ligo.read_trailer
KNOTS, KM_H, MPH, M_S = (KNOT_M_S, KM_H_M_S), (KM_H_M_S, KNOT_M_S), (MPH_M_S, KM_H_M_S), (1.0,)
NEAR_START = rb".{0,100}?"
# Of the formats of one carrier, the first that is detected is used. Carriers are tried in order of first appearance.
FORMATS = (
    Format("GoPro", (DATA,), rb"DEVC", gopro.read_fixes),
    Format("CAMM camera", (DATA,), rb"\0\0(?:\x05\0.{24}|\x06\0.{56})\Z", camm.read_fixes),
    Format("DJI Osmo", (attrgetter("dji_samples"),), rb"", decode_each(protobuf_records.decode_dji)),
    Format("Tesla", (attrgetter("sei_messages"),), rb"", decode_each(protobuf_records.decode_tesla)),
    Format("Insta360", (insta360.read_trailer,), rb"", decode_each(insta360.decode_section)),
    Format("BlackVue", (make_box_carrier(b"free", b"gps "),), rb"", _decode_blackvue),
    Format("70mai", (make_box_carrier(b"GPS "),), rb"", mai70.decode_table),
    Format("Nextbase", (make_box_carrier(b"gdat"),), rb"", decode_each(makers.decode_nextbase_export)),
    Format("Nextbase", (make_box_carrier(b"nbmt"),), rb"", decode_each(makers.decode_nmea_table), KNOTS),
    Format("Kenwood", (makers.read_kenwood_trailer,), rb"", decode_each(makers.decode_kenwood_trailer), KM_H),
    Format("Kenwood", (USER_DATA,), rb"VIDEOU{22}", decode_each(ambarella.decode_text), KM_H),
    Format("Garmin", (make_box_carrier(b"moov", b"uuid"),), re.escape(makers.GARMIN_UUID),
           decode_each(makers.decode_garmin_table)),
    Format("LIGOGPS dashcam", (USER_DATA,), rb".*?LIGOGPSINFO \{", decode_each(ligo.decode_json)),
    # A trailer may hold its records twice, first packed and then as text.
    Format("LIGOGPS dashcam", LIGO, NEAR_START + rb"L[A-Z]{3}GPSINFO.*?" + ligo.TIMESTAMP + rb"[NS?]:",
           decode_each(ligo.decode_text), KM_H),
    Format("LIGOGPS dashcam", LIGO, NEAR_START + rb"LIGOGPSINFO.{9}####.{4}[0-_]{4}/[0-_]{2}/", None),
    Format("LIGOGPS dashcam", LIGO, NEAR_START + rb"LIGOGPSINFO\0{4}[\x01\x14].{4}\0*####",
           decode_each(ligo.decode_packed), KNOTS),
    Format("LIGOGPS dashcam", LIGO, NEAR_START + rb"LIGOGPSINFO", decode_each(ligo.decode_packed), KNOTS,
           ligo.propose_angles),
    Format("INNOVV", BLOCKS, rb"Viidure", decode_each(ligo.decode_text), KM_H),
    Format("XGODY", BLOCKS, rb".{7}" + ligo.TIMESTAMP, decode_each(ligo.decode_text), KNOTS),
    Format("Azdome, Rove or other Ambarella dashcam", (*BLOCKS, DATA, SUBTITLES, make_box_carrier(b"gps0")),
           rb".{0,4}(?:\xf2\xe1\xf0\xee|..\xaa\xaa)TT\x98", decode_each(ambarella.decode_xor_text), KM_H),
    Format("Rove", (DATA,), rb"(?:.{23}[\x01-\x0c][\x01-\x1f].{3}\xff.{3}|\0\0\xe0\xff{3}\xef\x41.{24})\Z",
           decode_each(makers.decode_rove_sample), KNOTS),
    Format("Wolfbox or RedTiger", (DATA,), rb".{136}(?:0{16}[A-Z]{4}|https://www\.redtiger)",
           decode_each(makers.decode_wolfbox), KNOTS),
    Format("Vantrue", (DATA,), rb"FMAS\0{4}", decode_each(makers.decode_vantrue_sample), MPH),
    Format("RedTiger", BLOCKS, rb"YOUQINGGPS", decode_each(novatek.decode_redtiger), KNOTS),
    Format("RedTiger", BLOCKS, rb".{27}[\x42-\x46].{3}[\x41-\x46].{24}A[NS][EW]\0{5}",
           decode_each(novatek.decode_redtiger), KNOTS, propose_unconfirmed),
    Format("Akaso", BLOCKS, rb".{32}" + novatek.DATE_TIME + rb"A[NS][EW]\0{5}(?!\0{8})", None),
    Format("70mai", BLOCKS, rb"\x03\0.{12}[AV]|.{14}[AV].{20}VV", decode_each(mai70.decode_block), KM_H),
    Format("ATC dashcam", BLOCKS, rb".{53}ATC", decode_each(novatek.decode_atc), M_S),
    Format("INNOVV", BLOCKS, rb"(?:V00\0.{28})*A[NS][EW]\0", decode_each(novatek.decode_innovv), KNOTS),
    Format("XBHT", BLOCKS, rb".{4}[\0-\x17][\0-\x3b]{2}[\0-\x09]A[NS][EW]", decode_each(novatek.decode_xbht), KM_H),
    Format("Nextbase or DOD", BLOCKS, rb".{32}\$S.{4}[\x07\x08].[\x01-\x0c]",
           decode_each(novatek.decode_big_endian), M_S),
    Format("E-ACE", BLOCKS, rb".{24}A[NS][EW]\0(?:[\w+/.]{6}[\w+/.=\0]{14}){2}",
           decode_each(novatek.decode_rc4_text), KNOTS),
    Format("Vantrue", BLOCKS, rb".{48}A[NS][EW]\0..\0\0.\0\0\0", decode_each(novatek.decode_vantrue), KNOTS),
    Format("Akaso", (read_free_blocks,), rb".{44}A\0{3}.{4}[NS]\0{3}.{4}[EW]", decode_each(novatek.decode_akaso), KM_H),
    # Read as a float, an integer latitude is below 0.00001 or, if negative, beyond any angle.
    Format("Novatek dashcam", BLOCKS, rb"(?:IQS.{53}|.{56}(?=.{7}[\x01-\x35\xca-\xfe]))A[NS][EW]",
           decode_each(novatek.decode_integers), M_S),
    Format("Novatek dashcam", BLOCKS, rb".*?" + novatek.FLOAT_RECORD, decode_each(novatek.decode_floats), KNOTS,
           novatek.propose_angles),
    Format("Novatek dashcam", BLOCKS, NEAR_START + novatek.DOUBLE_RECORD, decode_each(novatek.decode_doubles), KNOTS),
    Format("Novatek dashcam", BLOCKS, rb".{44}4W.b\]S<", decode_each(novatek.decode_shifted_sentences), KNOTS),
    Format("Novatek dashcam", BLOCKS, rb".*?\$G[A-Z](?:RMC|GGA),", decode_each(novatek.decode_sentences), KNOTS),
    Format("Garmin", (DATA, SUBTITLES), rb".{0,6}PNDM", decode_each(makers.decode_garmin_sample)),
    Format("Nextbase", (DATA, SUBTITLES), rb"(?:\x01\x20|\x04\x16|..\0{4}\d{14}).*?\0\0",
           decode_each(novatek.decode_sentences), KNOTS),
    Format("", (SUBTITLES,), rb"", _decode_subtitles),
)  # fmt: skip
DATA_DETECTOR = re.compile(b"|".join(b"(?:%s)" % entry.detector for entry in FORMATS if DATA in entry.carriers), re.S)
