// How the pages name things.
"use strict";

const FAULTS = ["missing", "damaged", "leaning", "overgrown"];
const MEANINGS = {
  missing: "Its place is empty", damaged: "Its top is gone", leaning: "Off the vertical", overgrown: "Behind leaves", replaced: "Another sign now",
  unconfirmed: "Not in view last time", new: "Seen on one day", ok: "Seen again", retired: "Gone on purpose",
};
const STATUSES = Object.keys(MEANINGS);
const TYPES = ["delineator", "bollard", "sign_post", "lamp", "mast", "signal", "sign", "other"];
const UNSURE = { post: "unsure_post", pole: "unsure_pole", sign: "unsure_sign" };
const REPORTED_DONE = "Reported done, not yet verified";
const DEFECT_STATE_LABELS = { open: "not ordered", done: REPORTED_DONE };
const formatDefectState = (state) => DEFECT_STATE_LABELS[state] ?? state;

const spaced = (name) => name.replaceAll("_", " ");
const listOf = (...parts) => parts.filter(Boolean).join(" · ");
const figure = (number) => number.toLocaleString("en");
const counted = (count, thing, things = `${thing}s`) => `${figure(count)} ${count === 1 ? thing : things}`;
const distance = (metres) => (metres < 1000 ? `${Math.round(metres)} m` : `${figure(Math.round(metres / 100) / 10)} km`);
const nameOf = (asset) => asset.register_id ?? asset.asset_id;
// A register row without an asset and without a fault is in no count of assets.
const isPlainRow = (asset) => asset.unlisted === "row";
const getBadgeStatus = (asset) => (isPlainRow(asset) ? asset.status : asset.unlisted ?? asset.status);
const sortOf = (asset) => asset.type ?? UNSURE[asset.kind];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const METRES_PER_DEGREE = 111_195;
const measureDistanceM = (a, b) => METRES_PER_DEGREE * Math.hypot(a.lat - b.lat, (a.lon - b.lon) * Math.cos(a.lat * Math.PI / 180));

// As 12+350.
function chainage(metres) {
  const whole = Math.round(Math.abs(metres));
  return `${metres <= -0.5 ? "-" : ""}${Math.floor(whole / 1000)}+${String(whole % 1000).padStart(3, "0")}`;
}

const placeOf = (asset) => [asset.road, asset.chainage_m !== null && chainage(asset.chainage_m), asset.side].filter(Boolean).join(" ");
const timeOf = (iso) => (iso ? iso.slice(0, 16).replace("T", " ") : "no date");
