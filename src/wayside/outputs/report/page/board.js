// The findings of the whole survey. See page_data.py.
"use strict";

const TO_DO = ["open", "ordered", "reopened"], UNVERIFIED = [...TO_DO, "done"];
const DAY_MS = 86_400_000;
let board = null;

// A row without weeks leaves them as they were.
function record(row, columns, into) {
  for (let at = 0; at < columns.length; at++) if (row[at] !== null || columns[at] !== "weeks") into[columns[at]] = row[at];
  into.searchKeys = null;
  return into;
}

// An asset stays the same object through every reading, so that lists and ticks hold.
function readBoard(data, survey = "") {
  const before = board?.survey === survey ? board : null;
  // Copies of one form are several times as quick to read as objects that have grown field by field.
  const form = JSON.parse(JSON.stringify(Object.fromEntries([...data.columns, "order", "runs", "searchKeys"].map((name) => [name, null]))));
  const assets = data.assets.map((row, order) => Object.assign(record(row, data.columns, before?.byKey.get(row[0]) ?? { ...form }), { order }));
  const lastDay = data.passes.map(([, day]) => day).filter(Boolean).sort().at(-1);
  const weekBefore = lastDay && new Date(Date.parse(lastDay) - 7 * DAY_MS).toISOString().slice(0, 10);
  const coverage = data.coverage.map(([cover, road, from, length, driven, line]) => (
    { cover: driven && driven <= weekBefore ? "not_lately" : cover, road, from, length, driven, line }));
  const changed = new Map(Object.entries(data.changes).flatMap(([what, keys]) => keys.map((key) => [key, what])));
  board = {
    ...data, survey, assets, coverage, lastDay, changed, unregistered: new Set(data.unregistered), byKey: new Map(assets.map((asset) => [asset.key, asset])),
    roads: [...new Set([...data.route, ...assets.map((asset) => asset.road)])].filter(Boolean),
    patched: new Set(), // The assets that have changed since this board was read.
    revision: (board?.revision ?? 0) + 1,
    // It changes with the drives and the route, and not with a correction.
    edition: JSON.stringify([survey, data.drives.map((each) => [each.drive, each.km]), data.route]),
  };
}

function isRowCurrent(row) {
  const asset = board.byKey.get(row[0]);
  return asset && board.columns.every((name, index) => row[index] === asset[name] || (name === "weeks" && row[index] === null) || JSON.stringify(row[index]) === JSON.stringify(asset[name]));
}

function updateAsset(asset, update) {
  if (board.census && asset.key) countAsset(board.census, asset, -1);
  update(asset);
  if (board.census) countAsset(board.census, asset, 1);
  board.patched.add(asset);
  board.revision += 1;
}

function patchBoard({ rows, gone }) {
  for (const row of rows.filter((each) => !isRowCurrent(each))) {
    if (!board.byKey.has(row[0])) board.byKey.set(row[0], board.assets[board.assets.length] = { order: board.assets.length, weeks: "" });
    updateAsset(board.byKey.get(row[0]), (asset) => record(row, board.columns, asset));
  }
  for (const key of gone) if (board.byKey.has(key)) updateAsset(board.byKey.get(key), (asset) => { asset.unlisted = "withdrawn"; });
}

const today = { minute: null, date: "" };

// Returns the local date, as 2025-06-02. It is formatted once a minute, since every open defect asks for it.
function getToday() {
  const minute = Math.floor(Date.now() / 60_000);
  if (minute !== today.minute) Object.assign(today, { minute, date: new Date(60_000 * (minute - new Date().getTimezoneOffset())).toISOString().slice(0, 10) });
  return today.date;
}

// An open defect is late up to today, however long ago the board was written. Days within `stops` do not count.
function countDaysLate(state, due, storedDays, stops) {
  if (!due || !TO_DO.includes(state)) return storedDays;
  const dueMs = Date.parse(due), todayMs = Date.parse(getToday()), stoppedDays = new Set();
  for (const [first, last] of stops) {
    for (let ms = Math.max(Date.parse(first), dueMs + DAY_MS); ms <= Math.min(Date.parse(last), todayMs); ms += DAY_MS) stoppedDays.add(ms);
  }
  return Math.max((todayMs - dueMs) / DAY_MS - stoppedDays.size, 0);
}

const defectOf = ([id, fault, state, found, due, ordered, done, verified, reopened, late, remark, proof, stops = [], photos = []]) => (
  { id, fault, state, found, due, ordered, done, verified, reopened, late: countDaysLate(state, due, late, stops), remark, proof, stops, photos });

function openDefect(asset) {
  const last = asset.defects.length > 0 && defectOf(asset.defects.at(-1));
  return last && TO_DO.includes(last.state) ? last : null;
}

const isReportedDone = (asset) => asset.defects.at(-1)?.[2] === "done";

// Returns the state of the asset's repair. Its defect knows more than its `job`, which a crew's report does not change.
function formatJob(asset) {
  const state = asset.defects.at(-1)?.[2];
  return UNVERIFIED.includes(state) && state !== "open" ? formatDefectState(state) : asset.job;
}

function observation([pass, verdict, reason, confidence, picture, source, more], passes) {
  const [drive, day] = passes[pass], state = reason === "not_yet_installed" ? reason : verdict;
  const summary = reason === "corrected" ? `A reviewer set this pass to ${verdict}.` : board.summaries[verdict] ?? board.summaries[reason];
  return { drive, day, state, reason, summary, confidence, picture, source, ...more };
}
