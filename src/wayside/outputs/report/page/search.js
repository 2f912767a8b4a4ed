// Finding assets by an id, a word or a place.
"use strict";

const NEAR_M = 250; // Of a place that is searched for.
const EXACT_CHAINAGE_M = 0.5, EXACT_POSITION_M = 1; // The rounding of what the pages print.
const plain = (text) => text.normalize("NFD").toLowerCase().replace(/[\s\-_\p{M}]/gu, "");

// From 12+350, 12.35 or 12,35.
function metresOf(text) {
  const parts = (text ?? "").replace(/\s/g, "").replace(",", ".").match(/^(-?)(\d+(?:\.\d*)?)(?:\+(\d+(?:\.\d*)?))?$/);
  return parts ? (parts[1] ? -1 : 1) * (1000 * parts[2] + Number(parts[3] ?? 0)) : null;
}

// Parses "N-340 12+350 right", "N-340 km 12", "km 12.350, 4 m left" or "12+350". A bare whole number is part of an id.
function parseChainage(text = "") {
  const [, location, side] = text.split("·")[0].trim().match(/^(.*?)(?:[\s,]+(?:[\d.]+ m )?(left|right))?$/is);
  const [, name, unit, number] = location.match(/^(?:(.*?)[\s,]+)??(km\.?\s*|p\.?k\.?\s*)?(-\d+\+\d+|\d+(?:[.,]\d+|\s*\+\s*\d+)?)$/i) ?? [];
  const road = name && board.roads.find((each) => plain(each) === plain(name));
  return number && (name ? road : unit || /\D/.test(number)) ? { road, metres: metresOf(number), side: side?.toLowerCase() } : null;
}

// Parses "40.41680, -3.70380", with or without its error.
function parseCoordinates(text) {
  const [, lat, lon] = text.match(/^\s*(-?\d+\.\d+)[\s,;]+(-?\d+\.\d+)\s*(?:[±·].*)?$/s) ?? [];
  return lat ? { lat: Number(lat), lon: Number(lon) } : null;
}

// Returns the asset's ids and those of its defects, each between bars.
function getSearchKeys(asset) {
  asset.searchKeys ??= plain(`|${asset.asset_id}|${asset.register_id ?? ""}|${asset.defects.map(([id]) => id).join("|")}|`);
  return asset.searchKeys;
}

// Returns null for an empty `query`, else the predicates `isExact` and `matches`, and for a place its `rank`.
function createSearch(query = "") {
  const text = plain(query), key = `|${text}|`;
  if (!text) return null;
  const hasId = (asset) => asset.unlisted !== "withdrawn" && getSearchKeys(asset).includes(key);
  const coordinates = parseCoordinates(query), place = parseChainage(query), isListed = (asset) => !asset.unlisted || isPlainRow(asset);
  if (!(coordinates || place) || board.assets.some(hasId)) {
    const normalized = new Map(), getPlain = (value) => normalized.get(value) ?? normalized.set(value, plain(value ?? "")).get(value);
    return { isExact: hasId, matches: (asset) => getSearchKeys(asset).includes(text) || [asset.road + asset.side, asset.note, asset.title].some((value) => getPlain(value).includes(text)) };
  }
  if (coordinates) {
    const measure = (asset) => (asset.lat === null ? Infinity : measureDistanceM(asset, coordinates));
    return { isExact: (asset) => isListed(asset) && measure(asset) <= EXACT_POSITION_M, matches: (asset) => measure(asset) <= NEAR_M, rank: measure };
  }
  const isOnRoad = (asset) => (!place.road || asset.road === place.road) && (!place.side || asset.side === place.side);
  const measure = (asset) => (isOnRoad(asset) ? Math.abs((asset.chainage_m ?? Infinity) - place.metres) : Infinity);
  return {
    isExact: (asset) => Boolean(place.road || place.side) && isListed(asset) && measure(asset) <= EXACT_CHAINAGE_M,
    matches: (asset) => measure(asset) <= NEAR_M,
    // Without a road, assets precede the register's rows, which may be of roads that were never driven.
    rank: (asset) => measure(asset) + (isPlainRow(asset) && !place.road ? NEAR_M : 0),
  };
}
